//! Formatting of user-supplied bytes and of numbers as safe, readable text.

/// Returns `text` with control characters and bidirectional formatting characters escaped.
pub(crate) fn escape_control_chars(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Returns the first `MAX_CHARS` characters of `bytes`, for use in a message.
pub(crate) fn truncate_for_display(bytes: &[u8]) -> String {
    const MAX_CHARS: usize = 60;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * MAX_CHARS + 4)]);
    match text.char_indices().nth(MAX_CHARS) {
        Some((end_offset, _)) => format!("{}...", &text[..end_offset]),
        None => text.into_owned(),
    }
}

/// Strips the directories from `path`. Notes use it, since they are stored in files that may be
/// shared.
pub(crate) fn get_base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A count with thousands separators.
pub(crate) fn format_thousands(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", format_thousands(count / 1000), count % 1000),
    }
}

/// A count with its noun, such as `1 node` or `2,000 nodes`.
pub(crate) fn format_count(count: u64, noun: &str) -> String {
    let plural_suffix = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{plural_suffix}", format_thousands(count))
}

/// Converts `bytes` to text, escaping invalid UTF-8 so that distinct names remain distinct.
pub(crate) fn escape_invalid_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() + count_escape_bytes(bytes) as usize);
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// The bytes that [`escape_invalid_utf8`] adds to `bytes`: each invalid byte becomes the four of `\xff`.
pub(crate) fn count_escape_bytes(bytes: &[u8]) -> u64 {
    bytes.utf8_chunks().map(|chunk| 3 * chunk.invalid().len() as u64).sum()
}
