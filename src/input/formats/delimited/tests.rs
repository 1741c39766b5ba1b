//! Round-trip tests: a random graph in a random dialect is read back exactly, for any block size.

use std::sync::Mutex;

use proptest::prelude::*;
use proptest::sample::select;

use super::TextEdgeReader;
use crate::error::{Error, Result};
use crate::input::source::stream::TextSource;
use crate::input::{BatchSink, InputBatch, InputSummary, ReadContext, ReadOptions};
use crate::runtime::Reservation;
use crate::testing::{create_job, create_proptest_config};

type NamedEdges = Vec<[Vec<u8>; 2]>;

#[derive(Default)]
struct CollectingSink(Mutex<NamedEdges>);

impl BatchSink for CollectingSink {
    fn add_batch(&self, batch: &mut InputBatch) -> Result<()> {
        let mut endpoints = Vec::from_iter(
            batch.endpoints.as_flattened().iter().map(|number| number.to_string().into_bytes()),
        );
        batch
            .names
            .iter()
            .for_each(|name| endpoints[name.slot as usize] = batch.get_name(name).to_vec());
        self.0
            .lock()
            .unwrap()
            .extend(endpoints.chunks(2).map(|pair| [pair[0].clone(), pair[1].clone()]));
        batch.clear();
        Ok(())
    }

    fn grow_reservation(
        &self,
        reservation: &mut Reservation,
        bytes: u64,
        operation: &str,
    ) -> Result<()> {
        reservation.grow_by(bytes, operation)
    }

    fn get_available_bytes(&self) -> u64 {
        u64::MAX
    }

    fn get_parser_thread_count(&self, _: u64) -> usize {
        usize::MAX
    }
}

fn read_edges(bytes: &[u8], block_bytes: usize, threads: usize) -> Result<NamedEdges> {
    let sink = CollectingSink::default();
    let context = ReadContext {
        job: &create_job(threads),
        sink: &sink,
        options: &ReadOptions::default(),
        max_threads: threads,
        inferred_endpoints: None,
    };
    let mut summary = InputSummary::default();
    let mut text = TextEdgeReader::open_source(
        TextSource::new("test".into(), bytes, &context)?,
        &[],
        &mut summary,
        &context,
    )?;
    text.block_bytes = block_bytes;
    text.read_edges(&mut summary, &context)?;
    let mut edges = sink.0.into_inner().unwrap();
    edges.sort();
    Ok(edges)
}

#[test]
fn rejects_rounded_id_among_names_at_any_position() {
    let names = "ann,bob\n".repeat(300_000);
    for id in ["1.23457E+11", "1152921504606846976.5", "1.2e18"] {
        let text = format!("{names}{id},bob\n{names}");
        let error = read_edges(text.as_bytes(), 1 << 18, 2).unwrap_err().to_string();
        assert!(error.contains("rounded") && error.contains("300"), "{error}");
    }
    let text = format!("{names}10.0.0.1,1e5f\n{names}");
    assert_eq!(read_edges(text.as_bytes(), 1 << 18, 2).unwrap().len(), 600_001);
}

#[derive(Clone, Debug)]
struct TestDialect {
    separator: &'static str,
    terminator: &'static str,
    /// The names of the columns, in the order source, target and the others.
    header: Option<[&'static str; 2]>,
    swapped: bool,
    extra_columns: &'static [&'static str],
    quote_all: bool,
    preamble: &'static str,
    /// Text inserted between some rows.
    interleaved_text: &'static str,
    has_final_terminator: bool,
    utf16: bool,
}

fn generate_dialects() -> impl Strategy<Value = TestDialect> {
    let delimiters =
        (select(&[" ", "\t", ",", ";", "|", ", ", "  "]), select(&["\n", "\r\n", "\r"]));
    let header =
        prop::option::of(select(&[["source", "target"], ["From", "To"], ["SRC_ID", "DST_ID"]]));
    let extra_columns = select(vec![&[][..], &["1"], &["0.25", "x"]]);
    let non_data_text = (
        select(&["", "\u{feff}", "# a comment\n\n", "% one, two; three\n"]),
        select(&["", "\n", "# half way, \"so far\n"]),
    );
    (delimiters, header, extra_columns, non_data_text, any::<[bool; 4]>()).prop_map(
        |((separator, terminator), header, extra_columns, (preamble, interleaved_text), flags)| {
            TestDialect {
                separator,
                terminator,
                header,
                extra_columns,
                preamble,
                interleaved_text,
                swapped: flags[0] && header.is_some(),
                quote_all: flags[1],
                has_final_terminator: flags[2],
                utf16: flags[3] && preamble.is_ascii(),
            }
        },
    )
}

impl TestDialect {
    fn encode_edges(&self, edges: &[[String; 2]]) -> Vec<u8> {
        let cell =
            |text: &str| match self.quote_all || text.contains([' ', ',', ';', '|', '"', '\n']) {
                true => format!("\"{}\"", text.replace('"', "\"\"")),
                false => text.into(),
            };
        let row = |[source, target]: [&str; 2], extra_columns: &[&str]| {
            let endpoints = if self.swapped { [target, source] } else { [source, target] };
            Vec::from_iter(endpoints.iter().chain(extra_columns).map(|text| cell(text)))
                .join(self.separator)
        };
        let mut lines = Vec::from_iter(
            self.header.map(|names| row(names, &["weight", "kind"][..self.extra_columns.len()])),
        );
        for (index, [source, target]) in edges.iter().enumerate() {
            let interleaved_text = if index % 7 == 6 {
                self.interleaved_text.replace('\n', self.terminator)
            } else {
                String::new()
            };
            lines.push(interleaved_text + &row([source, target], self.extra_columns));
        }
        let text = self.preamble.replace('\n', self.terminator)
            + &lines.join(self.terminator)
            + if self.has_final_terminator { self.terminator } else { "" };
        if self.utf16 {
            "\u{feff}"
                .encode_utf16()
                .chain(text.encode_utf16())
                .flat_map(u16::to_le_bytes)
                .collect()
        } else {
            text.into_bytes()
        }
    }
}

fn generate_names() -> impl Strategy<Value = Vec<String>> {
    let kinds = [
        "[1-9][0-9]{2,3}",
        "[1-9][0-9]{5,21}",
        "-?[0-9]{3,6}",
        "[g-m]{2}[a-zé#_.0-9]{0,12}",
        "[g-m]{2}[a-z ,;|\"\n]{0,6}[a-z]",
    ];
    select(kinds.to_vec()).prop_flat_map(|kind| prop::collection::vec(kind, 3..20))
}

proptest! {
    #![proptest_config(create_proptest_config(1500))]
    #[test]
    fn round_trips_rows_in_any_dialect(
        mut names in generate_names(),
        endpoints in prop::collection::vec(any::<[usize; 2]>(), 12..60),
        dialect in generate_dialects(),
        block_bytes in 1..200_usize,
        workers in 1..4_usize,
    ) {
        if dialect.separator.trim_matches(' ').is_empty() {
            names.iter_mut().for_each(|name| name.retain(|c| c != '\n'));
        }
        let edges = Vec::from_iter(endpoints.iter().map(|endpoints| endpoints.map(|endpoint| names[endpoint % names.len()].clone())));
        let mut expected = Vec::from_iter(edges.iter().map(|endpoints| endpoints.clone().map(String::into_bytes)));
        expected.sort();
        let bytes = dialect.encode_edges(&edges);
        let actual = read_edges(&bytes, block_bytes, workers);
        prop_assert!(actual.as_ref().is_ok_and(|actual| *actual == expected), "{:?} in {}", actual.err(), bytes.escape_ascii());
    }

    #[test]
    fn reports_error_line_for_any_block_size(
        rows in 30..3000_u64,
        terminator in select(&["\n", "\r\n", "\r"]),
        block_bytes in 1..500_usize,
    ) {
        let valid_rows = format!("\"a{terminator}b\",c{terminator}{terminator}").repeat(rows as usize);
        let error = read_edges(format!("{valid_rows}short{terminator}{valid_rows}short").as_bytes(), block_bytes, 3).unwrap_err();
        prop_assert!(matches!(error, Error::Input { line: Some(line), .. } if line == 3 * rows + 1), "{error}");
    }

    /// No input causes a panic, and the block size changes neither the rows nor the error.
    #[test]
    fn returns_same_result_for_any_block_size(
        fragments in prop::collection::vec(select(&["1 2\n", "3,4\n", "a\tb\n", "7", "x", "\"", "\"\"", ",", "\t", " ", "\n", "\r", "#", "%", "\u{feff}", "\0"]), 0..60),
        start in select(&["", "source,target\n", "source\ttarget\n"]),
        block_bytes in 1..24_usize,
    ) {
        let text = start.to_owned() + &fragments.concat();
        let outcome = |block_bytes| read_edges(text.as_bytes(), block_bytes, 2).map_err(|error| error.to_string());
        prop_assert_eq!(outcome(block_bytes), outcome(1 << 16), "{:?}", text);
    }
}
