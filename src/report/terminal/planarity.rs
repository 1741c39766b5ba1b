//! Whether a graph is planar.

use super::{Summary, TextBuilder};
use crate::estimate::{Planarity, PlanarityVerdict};

impl Summary for Planarity {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_paragraph(match self.verdict {
            PlanarityVerdict::Planar => format!("{} is planar [planar]", self.graph),
            PlanarityVerdict::NonPlanar => format!("{} is not planar [non-planar]", self.graph),
            PlanarityVerdict::Undetermined => {
                format!("It is not known whether {} is planar [undetermined]", self.graph)
            }
        });
        builder.write_paragraph(&self.reason);
        builder.into_string()
    }
}
