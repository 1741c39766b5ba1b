//! KONECT's dynamic networks, in which a row adds an edge (+1) or removes it (-1) at some time.
//! The graph has every node, and the edges that are left after the last event.

use std::collections::HashMap;
use std::sync::Mutex;

use super::shape::EdgeListSchema;
use crate::error::{Error, Result};
use crate::graph::{Name, Side};
use crate::input::context::TableMemory;
use crate::input::records::RowError;
use crate::input::records::edges::EdgeRowProcessor;
use crate::input::text::blocks::BlockReader;
use crate::input::text::fields::{
    TextRow, UNCLOSED_QUOTE_MESSAGE, find_next_line, strip_comment_prefix,
};
use crate::input::{Cell, InputSummary, ReadContext};

/// The memory per entry of the pair table, including growth overhead.
const BYTES_PER_PAIR: u64 = 120;
const CHANGE_COLUMN: usize = 2;
const TIME_COLUMN: usize = 3;

#[derive(Clone, Copy)]
struct EdgeEvent {
    time: f64,
    is_addition: bool,
}

struct EventLog<'a> {
    schema: &'a EdgeListSchema,
    rows: EdgeRowProcessor<'a>,
    last_events: HashMap<[u64; 2], EdgeEvent>,
    event_count: u64,
    memory: TableMemory<'a>,
}

pub(super) fn read_events(
    blocks: BlockReader<'_>,
    schema: &EdgeListSchema,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    let file = summary.name.clone();
    let _memory = context.with_single_thread().reserve_parsers(0, &file)?;
    let log = Mutex::new(EventLog {
        schema,
        rows: EdgeRowProcessor::new(&schema.layout, context.sink),
        last_events: HashMap::new(),
        event_count: 0,
        memory: TableMemory::new(context, format!("the edges that {file} adds and removes"))?,
    });
    blocks.parse_blocks(
        context.job,
        1,
        || (),
        |(), text| {
            let mut log = log.lock().unwrap();
            let mut row = TextRow::default();
            let mut offset = 0;
            let mut line_count = 0;
            while offset < text.len() {
                if strip_comment_prefix(&text[offset..]).is_none() {
                    let split_result = row
                        .split_fields(text, offset, schema.body.separator)
                        .map_err(|_| RowError::Invalid(UNCLOSED_QUOTE_MESSAGE.into()));
                    split_result.and_then(|()| log.process_row(&row)).map_err(|error| {
                        error.into_error(|message| {
                            Error::new_input(&file, Some(line_count), message)
                        })
                    })?;
                }
                offset = find_next_line(text, offset);
                line_count += 1;
            }
            Ok(line_count)
        },
    )?;

    let mut log = log.into_inner().unwrap();
    log.memory.check_overflow()?;
    let edge_writer = &mut log.rows.edge_writer;
    for (endpoints, event) in log.last_events {
        let [source, target] = endpoints.map(Name::Number);
        if event.is_addition {
            edge_writer.add_default_edge([source, target])?;
        } else {
            edge_writer.add_node(source, Side::First)?;
            edge_writer.add_node(target, Side::Second)?;
        }
    }
    summary.first_edge = None;
    summary.rows_without_an_edge = log.event_count - edge_writer.edge_count;
    log.rows.finish_input(summary)
}

impl EventLog<'_> {
    fn process_row(&mut self, row: &TextRow<'_>) -> Result<(), RowError> {
        let cell = |column| Cell::Text(row.get_field(column).raw);
        if row.filled_width == 0 || !self.rows.apply_filters(cell).map_err(RowError::Invalid)? {
            return Ok(());
        }
        let layout = &self.schema.layout;
        let parse_number =
            |column: usize| str::from_utf8(row.get_field(column).raw).ok()?.parse::<f64>().ok();
        let ([Name::Number(source), Name::Number(target)], Some(change)) = (
            layout.endpoints.map(|endpoint| Name::new(row.get_field(endpoint).raw)),
            parse_number(CHANGE_COLUMN),
        ) else {
            return Err(RowError::Invalid(
                "expected two nodes' numbers, +1 or -1, and a time".into(),
            ));
        };
        let mut endpoints = [source, target];
        if layout.direction_policy.is_undirected() {
            endpoints.sort_unstable();
        }
        let event =
            EdgeEvent { time: parse_number(TIME_COLUMN).unwrap_or(0.0), is_addition: change > 0.0 };
        self.event_count += 1;
        match self.last_events.get_mut(&endpoints) {
            Some(last) if last.time <= event.time => *last = event,
            Some(_) => {}
            None if self.memory.try_reserve(BYTES_PER_PAIR) => {
                self.last_events.insert(endpoints, event);
            }
            None => {}
        }
        Ok(())
    }
}
