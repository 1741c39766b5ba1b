//! Reading a class model's JSON, which has an entry for every pair of classes, a pair at a time.

use std::collections::HashMap;
use std::fmt;
use std::io::Read;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::convert::GraphSizeEstimate;
use crate::error::{Error, Result};
use crate::json::describe_schema_mismatch;
use crate::runtime::{Job, Reservation};

/// The size of a class in the list and in the name table, excluding its name and seeds.
const BYTES_PER_CLASS: usize = 256;

#[derive(Debug, Deserialize)]
pub(super) struct StoredClass {
    pub name: String,
    pub size: u32,
    /// An out-degree, an in-degree, and how many seeds have both.
    #[serde(default)]
    pub seed_degrees: Vec<[u32; 3]>,
}

/// The probability of an arc in the original graph, between two classes given by index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ClassPairProbability {
    pub from: u32,
    pub to: u32,
    pub p: f64,
}

#[derive(Deserialize)]
struct NamedPairProbability {
    from: String,
    to: String,
    p: Option<f64>,
}

pub(super) struct StoredClassModel {
    pub directed: bool,
    pub classes: Vec<StoredClass>,
    /// Those above 0, sorted. An undirected pair has its lower class index first.
    pub probabilities: Vec<ClassPairProbability>,
    _memory: Reservation,
}

/// The last JSON document of a file, before validation.
pub(super) struct ClassModelDocument<'j> {
    name: &'j str,
    job: &'j Job,
    schema: Option<u64>,
    directed: Option<bool>,
    has_probabilities: bool,
    /// The size of the model's graph. It is computed even if the other fields exceed the cap.
    pub original_size: GraphSizeEstimate,
    /// The memory of the fields below. They stop growing once that cannot be reserved.
    pub required_bytes: u64,
    memory: Reservation,
    classes: Vec<StoredClass>,
    /// An ID for each class name in a pair, since the pairs may precede the classes.
    name_ids: HashMap<String, u32>,
    probabilities: Vec<ClassPairProbability>,
}

const OPERATION_NAME: &str = "this class model";

impl<'j> ClassModelDocument<'j> {
    /// Reads the JSON that messages call `name`. A file must state its schema.
    pub fn read_json(
        text: impl Read,
        name: &'j str,
        needs_schema: bool,
        job: &'j Job,
    ) -> Result<Self> {
        let mut json = serde_json::Deserializer::from_reader(text);
        job.start_stage("Reading the model", 0);
        loop {
            let mut document = Self::create_empty(name, job)?;
            let parsed = json.deserialize_map(&mut document);
            job.check_cancelled()?;
            if let Some(message) = document.schema.and_then(describe_schema_mismatch) {
                return Err(document.create_input_error(message));
            }
            match parsed {
                Err(error) if error.is_data() => {
                    return Err(document.create_invalid_model_error(error));
                }
                Err(error) => {
                    return Err(
                        document.create_input_error(format!("it is not valid JSON: {error}"))
                    );
                }
                // Another document follows, as in a file to which results are appended.
                Ok(()) if json.end().is_err() => continue,
                Ok(()) if needs_schema && document.schema.is_none() => {
                    return Err(document.create_invalid_model_error("it has no schema"));
                }
                Ok(()) if document.directed.is_none() || !document.has_probabilities => {
                    return Err(document
                        .create_invalid_model_error("`directed` or `probabilities` is missing"));
                }
                Ok(()) => return Ok(document),
            }
        }
    }

    fn create_empty(name: &'j str, job: &'j Job) -> Result<Self> {
        Ok(Self {
            name,
            job,
            schema: None,
            directed: None,
            has_probabilities: false,
            original_size: GraphSizeEstimate::default(),
            required_bytes: 0,
            memory: job.reserve_memory(0, OPERATION_NAME)?,
            classes: Vec::new(),
            name_ids: HashMap::new(),
            probabilities: Vec::new(),
        })
    }

    fn create_input_error(&self, message: impl Into<String>) -> Error {
        Error::new_input(self.name, None, message.into())
    }

    fn create_invalid_model_error(&self, cause: impl fmt::Display) -> Error {
        self.create_input_error(format!("it is not the JSON of delta-estimate classes: {cause}"))
    }

    /// The bytes that it needs and could not reserve.
    pub fn get_missing_bytes(&self) -> u64 {
        self.required_bytes - self.memory.get_reserved_bytes()
    }

    /// Adds `bytes` to `required_bytes`, and returns whether they were reserved. Parsing continues
    /// either way, so that the memory error can name a cap that is sufficient for the entire
    /// document.
    fn try_reserve_bytes(&mut self, bytes: usize) -> bool {
        let fits = self.get_missing_bytes() == 0
            && self.memory.grow_by(bytes as u64, OPERATION_NAME).is_ok();
        self.required_bytes += bytes as u64;
        fits
    }

    fn add_class(&mut self, mut class: StoredClass) {
        self.original_size.node_count += u64::from(class.size);
        self.original_size.class_count += 1;
        self.original_size.class_name_bytes += class.name.len() as u64;
        class.seed_degrees.shrink_to_fit();
        if self.try_reserve_bytes(
            BYTES_PER_CLASS + 2 * class.name.len() + size_of_val(&class.seed_degrees[..]),
        ) {
            self.classes.push(class);
        }
    }

    fn add_pair(&mut self, pair: NamedPairProbability) {
        if self.try_reserve_bytes(size_of::<ClassPairProbability>()) {
            let from = self.intern_name(pair.from);
            let to = self.intern_name(pair.to);
            self.probabilities.push(ClassPairProbability { from, to, p: pair.p.unwrap_or(0.0) });
        }
    }

    fn intern_name(&mut self, name: String) -> u32 {
        if let Some(&name_id) = self.name_ids.get(&name) {
            return name_id;
        }
        let name_id = self.name_ids.len();
        // The names of the classes that were listed have been counted with them.
        if name_id >= self.classes.len() {
            self.try_reserve_bytes(BYTES_PER_CLASS + name.len());
        }
        self.name_ids.insert(name, name_id as u32);
        name_id as u32
    }

    /// Checks the model, and puts its pairs in order.
    pub fn into_model(mut self) -> Result<StoredClassModel> {
        if self.get_missing_bytes() > 0 {
            return Err(self.job.create_memory_error(self.get_missing_bytes(), OPERATION_NAME));
        }
        let directed = self.directed == Some(true);
        let class_indices = self.resolve_class_indices()?;
        let mut probabilities = std::mem::take(&mut self.probabilities);
        for probability in &mut probabilities {
            let endpoints = class_indices[probability.from as usize]
                .zip(class_indices[probability.to as usize]);
            let Some((from, to)) = endpoints.filter(|_| (0.0..=1.0).contains(&probability.p))
            else {
                return Err(self.create_invalid_pair_error(probability));
            };
            probability.from = if directed { from } else { from.min(to) };
            probability.to = if directed { to } else { from.max(to) };
        }
        let endpoints = |probability: &ClassPairProbability| (probability.from, probability.to);
        probabilities.sort_unstable_by_key(endpoints);
        probabilities.dedup();
        if let Some(duplicates) =
            probabilities.windows(2).find(|pair| endpoints(&pair[0]) == endpoints(&pair[1]))
        {
            let [from, to] = [duplicates[0].from, duplicates[0].to]
                .map(|endpoint| &self.classes[endpoint as usize].name);
            return Err(self.create_input_error(format!(
                "it gives two probabilities for \"{from}\" and \"{to}\""
            )));
        }
        probabilities.retain(|probability| probability.p > 0.0);
        Ok(StoredClassModel {
            directed,
            classes: self.classes,
            probabilities,
            _memory: self.memory,
        })
    }

    /// Returns the class index for each name ID.
    fn resolve_class_indices(&self) -> Result<Vec<Option<u32>>> {
        let by_name: HashMap<_, _> =
            self.classes.iter().map(|class| &class.name).zip(0..).collect();
        if by_name.len() < self.classes.len() || self.original_size.node_count == 0 {
            return Err(self.create_input_error("its classes need distinct names, and some nodes"));
        }
        let mut class_indices = vec![None; self.name_ids.len()];
        for (name, &name_id) in &self.name_ids {
            class_indices[name_id as usize] = by_name.get(name).copied();
        }
        Ok(class_indices)
    }

    fn create_invalid_pair_error(&self, probability: &ClassPairProbability) -> Error {
        let [from, to] = [probability.from, probability.to].map(|endpoint| {
            let named = self.name_ids.iter().find(|(_, name_id)| **name_id == endpoint);
            named.map_or("", |(name, _)| name)
        });
        self.create_input_error(format!(
            "the pair from \"{from}\" to \"{to}\" needs two listed classes and a p from 0 to 1"
        ))
    }
}

impl<'de> Visitor<'de> for &mut ClassModelDocument<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let job = self.job;
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "schema" => self.schema = Some(map.next_value()?),
                "directed" => self.directed = Some(map.next_value()?),
                "classes" => {
                    map.next_value_seed(JsonArrayVisitor::new(|class| self.add_class(class), job))?
                }
                "probabilities" => {
                    self.has_probabilities = true;
                    map.next_value_seed(JsonArrayVisitor::new(|pair| self.add_pair(pair), job))?;
                }
                _ => map.next_value().map(|IgnoredAny| ())?,
            }
        }
        Ok(())
    }
}

/// Deserialises a JSON array by passing each item to `consume`, until the job is cancelled.
struct JsonArrayVisitor<'j, T, F> {
    consume: F,
    job: &'j Job,
    item: PhantomData<T>,
}

impl<'j, T, F: FnMut(T)> JsonArrayVisitor<'j, T, F> {
    fn new(consume: F, job: &'j Job) -> Self {
        Self { consume, job, item: PhantomData }
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> DeserializeSeed<'de> for JsonArrayVisitor<'_, T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> Visitor<'de> for JsonArrayVisitor<'_, T, F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(item) = list.next_element()? {
            self.job.check_cancelled().map_err(de::Error::custom)?;
            (self.consume)(item);
        }
        Ok(())
    }
}
