//! Heuristics that classify columns by their names.

/// Names past this many are not searched for the endpoints.
const MAX_NAMES: usize = 256;

const SOURCES: &[&str] = &[
    "source", "src", "from", "sender", "origin", "orig", "start", "parent", "citing", "follower",
    "caller",
];
const TARGETS: &[&str] = &[
    "target",
    "tgt",
    "trg",
    "dst",
    "dest",
    "destination",
    "to",
    "receiver",
    "recipient",
    "end",
    "child",
    "cited",
    "followee",
    "followed",
    "callee",
];
/// Words that indicate only that a column contains nodes.
const IDENTIFIERS: &[&str] =
    &["id", "node", "vertex", "name", "label", "key", "index", "idx", "addr"];
/// Words that indicate that a column does not contain nodes.
const ATTRIBUTES: &[&str] = &[
    "weight",
    "weights",
    "rank",
    "duration",
    "length",
    "frequency",
    "freq",
    "ts",
    "amount",
    "cost",
    "distance",
    "sign",
    "since",
    "relation",
    "time",
    "timestamp",
    "date",
    "datetime",
    "year",
    "type",
    "port",
    "count",
    "score",
    "rating",
    "value",
    "lat",
    "lon",
];

/// Words that name the endpoints only as a pair, since each has other meanings.
const ENDPOINT_WORD_PAIRS: &[[&str; 2]] = &[
    ["pre", "post"],
    ["presynaptic", "postsynaptic"],
    ["orig", "resp"],
    ["subject", "object"],
    ["payer", "payee"],
];
/// Suffixes that distinguish two columns of one type, as in `node1` and `node2`.
const PAIR_SUFFIXES: &[[&str; 2]] = &[["1", "2"], ["u", "v"], ["i", "j"], ["a", "b"]];
/// Entity types that are common in bipartite graphs.
const ENTITY_TYPES: &[&str] = &[
    "actor", "album", "article", "artist", "author", "book", "business", "category", "club",
    "company", "course", "customer", "disease", "doc", "document", "drug", "event", "film", "game",
    "gene", "group", "item", "member", "movie", "paper", "patient", "person", "product", "project",
    "protein", "repo", "song", "student", "tag", "term", "track", "user", "venue", "word",
];
/// Words for another node of the same kind, as in `user` and `friend`.
const SAME_TYPE_ROLES: &[&str] = &[
    "coauthor",
    "contact",
    "following",
    "follow",
    "friend",
    "manager",
    "mention",
    "neighbor",
    "neighbour",
    "next",
    "other",
    "partner",
    "peer",
    "ref",
    "reference",
    "related",
    "similar",
];

/// The lower-case words of a name such as `FromNodeId`, `:START_ID(Person)` or `id2`.
fn split_words(name: &[u8]) -> Vec<String> {
    const MAX_SCANNED_BYTES: usize = 80;
    let mut words = Vec::<String>::new();
    let mut previous = b' ';
    for &byte in name.iter().take(MAX_SCANNED_BYTES).take_while(|&&byte| byte != b'(') {
        if byte.is_ascii_alphanumeric() || !byte.is_ascii() {
            let starts_word = previous.is_ascii() && !previous.is_ascii_alphanumeric()
                || previous.is_ascii_lowercase() && byte.is_ascii_uppercase()
                || previous.is_ascii_digit() != byte.is_ascii_digit();
            match words.last_mut() {
                Some(word) if !starts_word => word.push(byte.to_ascii_lowercase().into()),
                _ => words.push(char::from(byte.to_ascii_lowercase()).into()),
            }
        }
        previous = byte;
    }
    words
}

/// The words of `name` without those in `IDENTIFIERS`, which are also removed as suffixes, as in
/// `srcid`.
fn extract_stem_words(name: &[u8]) -> Vec<String> {
    let mut words = split_words(name);
    for word in &mut words {
        while let Some(stem) = IDENTIFIERS.iter().find_map(|tail| word.strip_suffix(tail)) {
            word.truncate(stem.len());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// The source and target columns, if `names` say which they are: `from` and `to`, `src_ip` and
/// `dst_ip`, or Neo4j's `:START_ID` and `:END_ID`.
pub(in crate::input) fn find_named_endpoints(names: &[Vec<u8>]) -> Option<[usize; 2]> {
    if let Some(endpoints) = find_neo4j_endpoints(names) {
        return Some(endpoints);
    }
    let words = Vec::from_iter(names.iter().take(MAX_NAMES).map(|name| extract_stem_words(name)));
    let match_word_pair =
        |[source, target]: &[&str; 2]| find_keyword_pair(&words, &[source], &[target]);
    find_keyword_pair(&words, SOURCES, TARGETS)
        .or_else(|| ENDPOINT_WORD_PAIRS.iter().find_map(match_word_pair))
}

/// Finds a column with a word of `sources` and one with a word of `targets`, whose other words are
/// equal. The pair with the minimum number of other words is chosen; ties go to the earliest listed
/// words.
fn find_keyword_pair(
    names: &[Vec<String>],
    sources: &[&str],
    targets: &[&str],
) -> Option<[usize; 2]> {
    struct KeywordMatch {
        column: usize,
        rank: usize,
        other_words: Vec<String>,
    }
    let find_matches = |keywords: &[&str]| {
        let match_column = |(column, words): (usize, &Vec<String>)| {
            let index = words.iter().position(|word| keywords.contains(&word.as_str()))?;
            let rank = keywords.iter().position(|keyword| *keyword == words[index])?;
            let other_words = [&words[..index], &words[index + 1..]].concat();
            let is_attribute = other_words.iter().any(|word| ATTRIBUTES.contains(&word.as_str()));
            (!is_attribute).then_some(KeywordMatch { column, rank, other_words })
        };
        Vec::from_iter(names.iter().enumerate().filter_map(match_column))
    };
    let sources = find_matches(sources);
    let targets = find_matches(targets);
    let pairs =
        sources.iter().flat_map(|source| targets.iter().map(move |target| (source, target)));
    pairs
        .filter(|(source, target)| {
            source.column != target.column && source.other_words == target.other_words
        })
        .min_by_key(|(source, target)| (source.other_words.len(), source.rank, target.rank))
        .map(|(source, target)| [source.column, target.column])
}

/// What follows `keyword` in a name of Neo4j's, such as `(Person)` after `:START_ID`.
fn find_keyword_suffix<'n>(name: &'n [u8], keyword: &str) -> Option<&'n [u8]> {
    let index = memchr::memmem::find(&name.to_ascii_uppercase(), keyword.as_bytes())?;
    Some(&name[index + keyword.len()..])
}

const NEO4J_KEYWORDS: [&str; 2] = [":START_ID", ":END_ID"];

fn find_neo4j_endpoints(names: &[Vec<u8>]) -> Option<[usize; 2]> {
    let [source, target] = NEO4J_KEYWORDS
        .map(|keyword| names.iter().position(|name| find_keyword_suffix(name, keyword).is_some()));
    Some([source?, target?]).filter(|[source, target]| source != target)
}

/// Whether the names of `endpoints` are Neo4j's, with a different id space for each.
pub(super) fn has_distinct_id_spaces(endpoints: [&[u8]; 2]) -> bool {
    let id_space =
        |name| NEO4J_KEYWORDS.iter().find_map(|keyword| find_keyword_suffix(name, keyword));
    id_space(endpoints[0])
        .zip(id_space(endpoints[1]))
        .is_some_and(|(source, target)| source != target)
}

/// Two columns whose names differ only in a suffix, and the words that they have in common.
pub(in crate::input) struct ColumnNamePair {
    pub endpoints: [usize; 2],
    pub stem: Vec<String>,
}

/// The endpoints that `names` hint at: `u` and `v`, `node1` and `node2`, or `Gene_A` and `Gene_B`.
/// A pair with a stem like that must start the table, since `x1` and `x2` further on are measures.
pub(in crate::input) fn find_paired_endpoints(names: &[Vec<u8>]) -> Option<ColumnNamePair> {
    let is_numeral = |name: &[u8]| name.iter().all(u8::is_ascii_digit);
    let get_words =
        |name: &Vec<u8>| if is_numeral(name) { Vec::new() } else { extract_stem_words(name) };
    let words = Vec::from_iter(names.iter().take(MAX_NAMES).map(get_words));
    let first_named = names.iter().position(|name| !name.is_empty())?;
    PAIR_SUFFIXES.iter().find_map(|[source, target]| {
        let endpoints = find_keyword_pair(&words, &[source], &[target])?;
        let stem =
            Vec::from_iter(words[endpoints[0]].iter().filter(|word| word != source).cloned());
        (stem.is_empty() || endpoints.contains(&first_named))
            .then_some(ColumnNamePair { endpoints, stem })
    })
}

fn contains_word(list: &[&str], word: &str) -> bool {
    list.contains(&word) || word.strip_suffix('s').is_some_and(|singular| list.contains(&singular))
}

pub(super) fn is_entity_type(word: &str) -> bool {
    contains_word(ENTITY_TYPES, word)
}

/// Whether `name` is the id of a known entity type, such as `userId`.
pub(super) fn is_known_entity_id(name: &[u8]) -> bool {
    is_qualified_id(name) && matches!(&extract_stem_words(name)[..], [word] if is_entity_type(word))
}

/// Whether `name` is a qualifier followed by a word such as `id`: `userId`, but not `id`.
pub(super) fn is_qualified_id(name: &[u8]) -> bool {
    let stem = extract_stem_words(name);
    !stem.is_empty() && stem != split_words(name)
}

/// Whether `names` refer to two different entity types, such as `userId` and `movieId`.
pub(super) fn are_distinct_entity_types(names: [&[u8]; 2]) -> bool {
    let [first, second] = names.map(extract_stem_words);
    let all_words = || first.iter().chain(&second);
    let is_role = |word: &String| {
        [SOURCES, TARGETS, SAME_TYPE_ROLES, ATTRIBUTES].iter().any(|list| contains_word(list, word))
    };
    let is_pair = find_named_endpoints(&names.map(Vec::from)).is_some()
        || find_paired_endpoints(&names.map(Vec::from)).is_some();
    let are_unrelated =
        !is_pair && !first.iter().any(|word| second.contains(word)) && !all_words().any(is_role);
    are_unrelated
        && (names.into_iter().all(is_qualified_id) || all_words().any(|word| is_entity_type(word)))
}

/// Whether `names` start with the default column names of polars, DuckDB, Spark or R.
pub(super) fn are_generated_names(names: &[Vec<u8>]) -> bool {
    const GENERATED_NAMES: [[&str; 2]; 5] = [
        ["column_0", "column_1"],
        ["column_1", "column_2"],
        ["column0", "column1"],
        ["_c0", "_c1"],
        ["V1", "V2"],
    ];
    GENERATED_NAMES.iter().any(|generated| names.starts_with(&generated.map(Vec::from)))
}

/// Whether `name` says only that its column contains nodes, as `id` and `node_name` do.
pub(in crate::input) fn is_identifier(name: &[u8]) -> bool {
    !split_words(name).is_empty() && extract_stem_words(name).is_empty()
}

/// Whether `name` is that of a weight, a time or another attribute.
pub(super) fn is_attribute(name: &[u8]) -> bool {
    matches!(&split_words(name)[..], [word] if ATTRIBUTES.contains(&word.as_str()))
}

/// Whether `name` is what a data frame or a database calls its own row numbers.
pub(super) fn is_row_number(name: &[u8]) -> bool {
    const ROW_NUMBERS: &[&str] =
        &["id", "index", "idx", "row", "rowid", "edge", "edgeid", "no", "unnamed0"];
    ROW_NUMBERS.contains(&split_words(name).concat().as_str())
}

/// Finds the column named `requested`: by exact match, or else ignoring case and a leading `#`.
pub(super) fn find_column_by_name(names: &[Vec<u8>], requested: &str) -> Option<usize> {
    let requested = requested.trim().as_bytes();
    let unprefixed = requested.trim_prefix(b"#");
    let exact = names.iter().position(|name| name == requested);
    exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(unprefixed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_names(line: &str) -> Vec<Vec<u8>> {
        line.split(',').map(Vec::from).collect()
    }

    #[test]
    fn finds_endpoints_from_header_names() {
        let cases = [
            ("time,Target,Source", Some([2, 1])),
            ("FromNodeId,ToNodeId", Some([0, 1])),
            ("tonodeid,FROMNODEID", Some([1, 0])),
            ("start,end,src,dst", Some([2, 3])),
            ("src_port,dst_port,dst_ip,src_ip", Some([3, 2])),
            ("page_id_from,page_title_from,page_id_to,page_title_to", Some([0, 2])),
            (":START_ID(Person),:END_ID(Person),:TYPE", Some([0, 1])),
            ("personId:START_ID,since:int,friendId:END_ID", Some([0, 2])),
            ("post_root_id,pre_root_id", Some([1, 0])),
            ("sender,post_id", None),
            ("start_time,end_time", None),
            ("Back_to_School,From_Hell", None),
            ("alice,bob", None),
        ];
        for (line, endpoints) in cases {
            assert_eq!(find_named_endpoints(&split_names(line)), endpoints, "{line}");
        }
    }

    #[test]
    fn distinguishes_entity_types_from_roles() {
        let are_distinct =
            |line: &str| are_distinct_entity_types([&split_names(line)[0], &split_names(line)[1]]);
        for line in ["userId,movieId", "Club.id,Member.id", "uid,iid", "author,paper", "users,sub"]
        {
            assert!(are_distinct(line), "{line}");
        }
        let same_type =
            ["id_1,id_2", "user_id,friend_id", "user,other_user", "who,whom", "u_id,v_id"];
        for line in
            same_type.into_iter().chain(["Person.id,Person.id", "gene1,gene2", "left,right"])
        {
            assert!(!are_distinct(line), "{line}");
        }
    }
}
