//! The format and compression that an output's file name asks for.

use std::path::Path;

/// Extensions of formats that no output is written in. An extension that names no format, as in
/// `edges.txt` or `edges.2030-01-31`, is accepted by every output.
const UNSUPPORTED_EXTENSIONS: [&str; 6] = [
    // Graphs
    "adjlist cx cx2 cyjs d6 dgs dimacs dl dot g6 gdf gephi gexf gml gpickle gr graph graphml \
     graphmlz graphson gt gv gw gxl leda lgl metis mm mtx ncol net nkbg paj pajek s6 sif tgf tlp \
     vna xgmml",
    // Structured text
    "geojson json json5 jsonl jsonld n3 ndjson nq nt owl psv rdf sql ssv toml ttl xml yaml yml",
    // Spreadsheets, databases and binary tables
    "accdb arff arrow arrows avro bson cbor db dbf dta duckdb feather fods fst gpkg ipc lance mdb \
     msgpack numbers ods orc rda rdata rds sas7bdat sav sqlite sqlite3 xls xlsb xlsm xlsx xpt",
    // Arrays and serialized objects
    "h5 h5ad hdf hdf5 joblib mat nc npy npz pb pickle pkl pt pth safetensors zarr",
    // Documents and images
    "doc docx eps gif ipynb jpeg jpg md odt pdf png ppt pptx ps rtf svg tex tif tiff webp",
    // Archives and other codecs
    "7z br bz bz2 bzip2 lz lz4 lzma lzo rar snappy sz tar tbz2 tgz txz xz z zip",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileFormat {
    Csv,
    Tsv,
    Parquet,
    Csr,
    Html,
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Gzip,
    Zstd,
}

/// The end of a file name, such as `.tsv.gz`, in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extension {
    /// `None` if the name specifies no format.
    pub format: Option<FileFormat>,
    pub codec: Option<Codec>,
}

impl Extension {
    pub fn parse(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (name, codec) = match name.rsplit_once('.') {
            Some((stem, "gz" | "gzip")) => (stem, Some(Codec::Gzip)),
            Some((stem, "zst" | "zstd")) => (stem, Some(Codec::Zstd)),
            _ => (&name[..], None),
        };
        let format = name.rsplit_once('.').and_then(|(_, extension)| parse_format(extension));
        Self { format, codec }
    }

    /// Whether an uncompressed file in `format` may have this extension.
    pub fn allows_format(self, format: FileFormat) -> bool {
        self.codec.is_none() && self.format.is_none_or(|named_format| named_format == format)
    }
}

fn parse_format(extension: &str) -> Option<FileFormat> {
    let mut unsupported = UNSUPPORTED_EXTENSIONS.iter().flat_map(|group| group.split(' '));
    match extension {
        "csv" => Some(FileFormat::Csv),
        "tsv" | "tab" => Some(FileFormat::Tsv),
        "parquet" | "parq" | "pq" | "pqt" => Some(FileFormat::Parquet),
        "csr" => Some(FileFormat::Csr),
        "html" | "htm" => Some(FileFormat::Html),
        // A second codec, as in `.gz.zst`.
        "gz" | "gzip" | "zst" | "zstd" => Some(FileFormat::Unsupported),
        _ => unsupported.any(|known| known == extension).then_some(FileFormat::Unsupported),
    }
}
