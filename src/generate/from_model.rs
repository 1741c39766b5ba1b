//! A new graph of any size from an estimated class model.

use std::fs::File;
use std::io::Seek;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::model_file::ClassModelDocument;
use super::scaled_model::ScaledClassModel;
use super::{Model, check_node_count};
use crate::convert::{Blueprint, GraphSizeEstimate, Rows, build};
use crate::error::{Error, Result};
use crate::filesystem::FileSnapshot;
use crate::graph::Graph;
use crate::json::create_text_reader;
use crate::runtime::Job;

/// A class model as `delta-estimate classes --json` writes it, and how to draw from it.
///
/// Mean degrees are kept at any size. Triangles are not reproduced.
#[derive(Clone, Debug)]
pub struct FromModel {
    /// The nodes to draw; by default as many as the original has.
    pub nodes: Option<u64>,
    /// Give all nodes of a class the same probabilities, instead of weights from its seeds' degrees.
    pub plain: bool,
    /// The JSON's name in messages.
    name: String,
    source: Arc<JsonSource>,
}

/// The JSON can be large, so it is parsed only when a graph is drawn, within that job's cap.
#[derive(Debug)]
enum JsonSource {
    File(Mutex<File>),
    Text(String),
}

impl FromModel {
    /// Opens the JSON in a file. It is read and validated when a graph is drawn.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| Error::new_io("open", path, error))?;
        Ok(Self::new(&path.display().to_string(), JsonSource::File(Mutex::new(file))))
    }

    /// Takes JSON that is called `name` in messages. A pair that was not estimated gets no arcs.
    pub fn from_json(name: &str, json: serde_json::Value) -> Result<Self> {
        Ok(Self::from_text(name, json.to_string()))
    }

    /// As [`FromModel::from_json`], for JSON as text, which takes far less memory.
    pub fn from_text(name: &str, json: String) -> Self {
        Self::new(name, JsonSource::Text(json))
    }

    fn new(name: &str, source: JsonSource) -> Self {
        Self { nodes: None, plain: false, name: name.to_owned(), source: Arc::new(source) }
    }

    fn parse_document<'j>(&'j self, job: &'j Job) -> Result<ClassModelDocument<'j>> {
        let mut file = match &*self.source {
            JsonSource::Text(text) => {
                return ClassModelDocument::read_json(text.as_bytes(), &self.name, false, job);
            }
            JsonSource::File(file) => file.lock().unwrap(),
        };
        // A pipe cannot be rewound, and need not be for the first graph.
        let _ = file.rewind();
        let snapshot = FileSnapshot::from_file(&file, &self.name)?;
        let document =
            ClassModelDocument::read_json(create_text_reader(&*file), &self.name, true, job);
        snapshot.check_file_unchanged(&file).and(document)
    }
}

impl Model for FromModel {
    fn generate(&self, path: Option<&Path>, seed: u64, job: &Job) -> Result<Graph> {
        let document = self.parse_document(job)?;
        let node_count = u64::from(check_node_count(
            self.nodes.unwrap_or(document.original_size.node_count.max(1)),
        )?);
        let size_estimate = GraphSizeEstimate { node_count, ..document.original_size };
        let weight_bytes =
            if self.plain { 0 } else { ScaledClassModel::compute_weight_bytes(node_count) };
        size_estimate.check_available_memory(document.get_missing_bytes() + weight_bytes, job)?;
        let stored = document.into_model()?;
        let mut model = ScaledClassModel::new(&stored, node_count, seed);
        model.estimate_arc_count(!self.plain).check_disk_space(path, !stored.directed, job)?;

        let _class_memory = size_estimate.reserve_blueprint(job)?;
        let blueprint = Blueprint {
            name: "from-model".into(),
            undirected: !stored.directed,
            classes: stored.classes.iter().map(|class| class.name.clone().into_bytes()).collect(),
            ..Blueprint::default()
        };
        let _weight_memory = job.reserve_memory(weight_bytes, "the nodes' weights")?;
        if !self.plain {
            model.draw_weights(job)?;
        }
        let emit = |(task, index), rows: &mut Rows<'_>| model.execute_task(task, index, rows);
        build(path, &blueprint, model.iter_tasks().zip(0..), emit, job)
    }
}
