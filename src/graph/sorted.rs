//! Merging two sorted lists, with no branch that depends on their values.

/// The node has an arc to this neighbour.
pub(crate) const OUTGOING: u8 = 1;
/// The node has an arc from this neighbour.
pub(crate) const INCOMING: u8 = 2;

/// How many values two lists have in common.
#[inline]
pub(crate) fn count_common_values(a: &[u32], b: &[u32]) -> u64 {
    let mut common = 0;
    let mut i = 0;
    let mut j = 0;
    while i < a.len() && j < b.len() {
        let x = a[i];
        let y = b[j];
        common += u64::from(x == y);
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
    common
}

/// Appends the union of `successors` and `predecessors` to `members`, and each member's
/// [`OUTGOING`] and [`INCOMING`] flags to `directions`.
#[inline]
pub(crate) fn append_union(
    successors: &[u32],
    predecessors: &[u32],
    members: &mut Vec<u32>,
    directions: &mut Vec<u8>,
) {
    let direction_start = directions.len();
    // In an undirected graph, both lists are the same slice.
    if std::ptr::eq(successors, predecessors) {
        members.extend_from_slice(successors);
        return directions.resize(direction_start + successors.len(), OUTGOING | INCOMING);
    }
    let start = members.len();
    let max_len = successors.len() + predecessors.len();
    members.resize(start + max_len, 0);
    directions.resize(direction_start + max_len, 0);
    let mut i = 0;
    let mut j = 0;
    let mut merged = 0;
    for (member, direction) in members[start..].iter_mut().zip(&mut directions[direction_start..]) {
        let (Some(&x), Some(&y)) = (successors.get(i), predecessors.get(j)) else { break };
        *member = x.min(y);
        *direction = u8::from(x <= y) * OUTGOING + u8::from(y <= x) * INCOMING;
        i += usize::from(x <= y);
        j += usize::from(y <= x);
        merged += 1;
    }
    let (remaining, direction) = if i < successors.len() {
        (&successors[i..], OUTGOING)
    } else {
        (&predecessors[j..], INCOMING)
    };
    members.truncate(start + merged);
    members.extend_from_slice(remaining);
    directions.truncate(direction_start + merged);
    directions.resize(direction_start + merged + remaining.len(), direction);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(256))]
        #[test]
        fn matches_set_intersection_and_union(
            a in prop::collection::btree_set(0..60_u32, 0..40),
            b in prop::collection::btree_set(0..60_u32, 0..40),
        ) {
            let successors = Vec::from_iter(a.clone());
            let predecessors = Vec::from_iter(b.clone());
            prop_assert_eq!(count_common_values(&successors, &predecessors), a.intersection(&b).count() as u64);
            let mut members = vec![9];
            let mut directions = vec![];
            append_union(&successors, &predecessors, &mut members, &mut directions);
            prop_assert_eq!(&members[1..], Vec::from_iter(a.union(&b).copied()));
            let direction = |x| u8::from(a.contains(x)) * OUTGOING + u8::from(b.contains(x)) * INCOMING;
            prop_assert_eq!(directions, Vec::from_iter(a.union(&b).map(direction)));
        }
    }
}
