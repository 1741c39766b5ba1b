//! Graph families with known ground truth, in addition to those that `delta-gen` generates.

use clusterability::generate::{Caveman, Configuration, ErdosRenyi, Model, Web};
use clusterability::{Blueprint, Graph, Job, Name, Result, Rows, build};
use rand::distr::weighted::WeightedIndex;
use rand::rngs::ChaCha8Rng as Random;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CommunityGroundTruth {
    NoCommunities,
    /// The test must find them every time.
    Communities,
    /// Weak groups, or local structure without groups. The result is reported but not checked.
    Ambiguous,
}

type GraphGenerator = dyn Fn(u32, u64, &Job) -> Result<Graph>;
type ArcList = Vec<[u32; 2]>;

pub struct GraphFamily {
    pub name: String,
    pub ground_truth: CommunityGroundTruth,
    generator: Box<GraphGenerator>,
}

impl GraphFamily {
    pub fn generate_graph(&self, nodes: u32, seed: u64, job: &Job) -> Result<Graph> {
        (self.generator)(nodes, seed, job)
    }

    fn from_model<M: Model>(
        name: &str,
        ground_truth: CommunityGroundTruth,
        model: impl Fn(u64) -> M + 'static,
    ) -> Self {
        let generator =
            move |nodes: u32, seed, job: &Job| model(nodes.into()).generate(None, seed, job);
        Self { name: name.into(), ground_truth, generator: Box::new(generator) }
    }

    fn from_undirected_arcs(
        name: &str,
        ground_truth: CommunityGroundTruth,
        arcs: impl Fn(&mut Random, u32) -> ArcList + 'static,
    ) -> Self {
        Self::from_arcs(name, ground_truth, true, arcs)
    }

    fn from_directed_arcs(
        name: &str,
        ground_truth: CommunityGroundTruth,
        arcs: impl Fn(&mut Random, u32) -> ArcList + 'static,
    ) -> Self {
        Self::from_arcs(&format!("{name}, directed"), ground_truth, false, arcs)
    }

    /// The nodes are renumbered at random, so that their order carries no information.
    fn from_arcs(
        name: &str,
        ground_truth: CommunityGroundTruth,
        undirected: bool,
        arcs: impl Fn(&mut Random, u32) -> ArcList + 'static,
    ) -> Self {
        let generator = move |nodes, seed, job: &Job| {
            let mut rng = Random::seed_from_u64(seed);
            let arcs = arcs(&mut rng, nodes);
            let mut names = Vec::from_iter(0..u64::from(nodes));
            names.shuffle(&mut rng);
            let emit = |arcs: &[[u32; 2]], rows: &mut Rows<'_>| {
                let named = arcs
                    .iter()
                    .map(|arc| arc.map(|endpoint| Name::Number(names[endpoint as usize])));
                named.into_iter().try_for_each(|[tail, head]| rows.arc(tail, head))
            };
            let blueprint = Blueprint { undirected, ..Blueprint::default() };
            build(None, &blueprint, arcs.chunks(1 << 16), emit, job)
        };
        Self { name: name.into(), ground_truth, generator: Box::new(generator) }
    }
}

pub fn list_families() -> Vec<GraphFamily> {
    let mut families = list_null_families();
    families.extend(list_community_families());
    families.extend(list_ambiguous_families());
    families
}

fn list_null_families() -> Vec<GraphFamily> {
    let ground_truth = CommunityGroundTruth::NoCommunities;
    let mut families = Vec::new();
    for (degree, undirected) in [(3.0, true), (20.0, true), (6.0, false)] {
        let name = format!("ER, degree {degree}{}", if undirected { "" } else { ", directed" });
        families.push(GraphFamily::from_model(&name, ground_truth, move |nodes| ErdosRenyi {
            nodes,
            mean_degree: Some(degree),
            undirected,
            ..ErdosRenyi::default()
        }));
    }
    families.push(GraphFamily::from_model("ER, p = 1/3, directed", ground_truth, |nodes| {
        ErdosRenyi { nodes: nodes / 50, ..ErdosRenyi::default() }
    }));
    for (exponent, undirected) in [(2.1, true), (2.5, true), (3.5, true), (2.1, false)] {
        let name = format!("Power law {exponent}{}", if undirected { "" } else { ", directed" });
        families.push(GraphFamily::from_model(&name, ground_truth, move |nodes| Configuration {
            nodes,
            exponent,
            min_degree: 3,
            correlated: false,
            undirected,
            ..Default::default()
        }));
    }
    families.extend([
        GraphFamily::from_undirected_arcs("Regular", ground_truth, generate_regular),
        GraphFamily::from_undirected_arcs("Chung–Lu 2.1", ground_truth, |rng, nodes| {
            generate_blocks(rng, nodes, 1, 10, 0.0, 2.1)
        }),
        GraphFamily::from_directed_arcs("Chung–Lu 2.5", ground_truth, |rng, nodes| {
            generate_blocks(rng, nodes, 1, 10, 0.0, 2.5)
        }),
        GraphFamily::from_undirected_arcs("Giant hubs", ground_truth, generate_high_degree_hubs),
        GraphFamily::from_directed_arcs("Mostly mutual", ground_truth, generate_reciprocal),
        GraphFamily::from_undirected_arcs("Assortative", ground_truth, |rng, nodes| {
            generate_assortative(rng, nodes, 0.5, 0.3, 3.0)
        }),
        GraphFamily::from_undirected_arcs(
            "Core and periphery",
            ground_truth,
            generate_core_periphery,
        ),
        GraphFamily::from_undirected_arcs("Preferential attachment", ground_truth, |rng, nodes| {
            generate_preferential_attachment(rng, nodes, 0.0)
        }),
        GraphFamily::from_directed_arcs("Bipartite", ground_truth, |rng, nodes| {
            generate_bipartite(rng, nodes, 1, SKEWED_EXPONENTS)
        }),
        GraphFamily::from_undirected_arcs("Bipartite", ground_truth, |rng, nodes| {
            generate_bipartite(rng, nodes, 1, SKEWED_EXPONENTS)
        }),
        GraphFamily::from_undirected_arcs("Bipartite, even degrees", ground_truth, |rng, nodes| {
            generate_bipartite(rng, nodes, 1, [UNIFORM_EXPONENT; 2])
        }),
        GraphFamily::from_directed_arcs("Acyclic", ground_truth, generate_acyclic),
        GraphFamily::from_directed_arcs("Citations", ground_truth, |rng, nodes| {
            generate_citations(rng, nodes, 1)
        }),
        GraphFamily::from_directed_arcs(
            "Uniform citations, 20 each",
            ground_truth,
            generate_uniform_citations,
        ),
        GraphFamily::from_undirected_arcs(
            "Dense, unequal degrees",
            ground_truth,
            generate_saturated_hubs,
        ),
    ]);
    families
}

fn list_community_families() -> Vec<GraphFamily> {
    let ground_truth = CommunityGroundTruth::Communities;
    let block_family = |name, count: u32, degree, within_probability, exponent| {
        GraphFamily::from_undirected_arcs(name, ground_truth, move |rng, nodes| {
            generate_blocks(rng, nodes, count, degree, within_probability, exponent)
        })
    };
    vec![
        GraphFamily::from_model("Ring of cliques", ground_truth, |nodes| Caveman {
            cliques: nodes / 10,
            clique_size: 10,
            ..Caveman::default()
        }),
        GraphFamily::from_model("`web` graph, directed", ground_truth, |nodes| Web {
            nodes,
            links: 12.0,
            ..Default::default()
        }),
        block_family("50 blocks, power law 2.1", 50, 10, 0.7, 2.1),
        block_family("20 blocks, degree 20", 20, 20, 0.7, UNIFORM_EXPONENT),
        block_family("Two strong blocks, degree 6", 2, 6, 0.85, UNIFORM_EXPONENT),
        GraphFamily::from_undirected_arcs("Blocks of 40% and 60%", ground_truth, |rng, nodes| {
            generate_unequal_blocks(rng, nodes, &[0.4, 0.6])
        }),
        GraphFamily::from_directed_arcs("Blocks of 40% and 60%", ground_truth, |rng, nodes| {
            generate_unequal_blocks(rng, nodes, &[0.4, 0.6])
        }),
        GraphFamily::from_undirected_arcs(
            "Blocks of 13%, 30% and 57%",
            ground_truth,
            |rng, nodes| generate_unequal_blocks(rng, nodes, &[0.13, 0.3, 0.57]),
        ),
        GraphFamily::from_directed_arcs("Bipartite, 4 groups", ground_truth, |rng, nodes| {
            generate_bipartite(rng, nodes, 4, SKEWED_EXPONENTS)
        }),
        GraphFamily::from_undirected_arcs("Bipartite, 50 groups", ground_truth, |rng, nodes| {
            generate_bipartite(rng, nodes, 50, SKEWED_EXPONENTS)
        }),
        GraphFamily::from_undirected_arcs(
            "Bipartite, 4 groups, even degrees",
            ground_truth,
            |rng, nodes| generate_bipartite(rng, nodes, 4, [UNIFORM_EXPONENT; 2]),
        ),
        GraphFamily::from_directed_arcs("Citations, 4 topics", ground_truth, |rng, nodes| {
            generate_citations(rng, nodes, 4)
        }),
    ]
}

fn list_ambiguous_families() -> Vec<GraphFamily> {
    let ground_truth = CommunityGroundTruth::Ambiguous;
    vec![
        GraphFamily::from_undirected_arcs(
            "Four faint blocks, degree 6",
            ground_truth,
            |rng, nodes| generate_blocks(rng, nodes, 4, 6, 0.5, UNIFORM_EXPONENT),
        ),
        GraphFamily::from_undirected_arcs(
            "One planted clique",
            ground_truth,
            generate_planted_clique,
        ),
        GraphFamily::from_undirected_arcs("Degree bands", ground_truth, |rng, nodes| {
            generate_assortative(rng, nodes, 0.9, 0.1, 8.0)
        }),
        GraphFamily::from_undirected_arcs(
            "Attachment that closes triangles",
            ground_truth,
            |rng, nodes| generate_preferential_attachment(rng, nodes, 0.7),
        ),
        GraphFamily::from_undirected_arcs("Square lattice", ground_truth, |_, nodes| {
            generate_lattice(nodes)
        }),
        GraphFamily::from_undirected_arcs("Small world", ground_truth, generate_small_world),
        GraphFamily::from_undirected_arcs("Tree", ground_truth, |rng, nodes| {
            (1..nodes).map(|node| [node, rng.random_range(0..node)]).collect()
        }),
    ]
}

/// The exponent that gives all nodes the same weight.
const UNIFORM_EXPONENT: f64 = f64::INFINITY;
/// The exponents of users and of items.
const SKEWED_EXPONENTS: [f64; 2] = [2.8, 2.2];
/// The fraction of links that ignore the groups of a bipartite or a citation graph.
const MIXING_FRACTION: f64 = 0.25;

/// Weights from 1 up that follow a power law, in random order.
fn generate_power_law_weights(rng: &mut Random, nodes: u32, exponent: f64) -> Vec<f64> {
    let weight = |rank| libm::pow(f64::from(rank) / f64::from(nodes), -1.0 / (exponent - 1.0));
    let mut weights = Vec::from_iter((1..=nodes).map(weight));
    weights.shuffle(rng);
    weights
}

/// Samples nodes, which form groups of equal size, in proportion to their weights.
struct WeightedGroupSampler {
    size: u32,
    global_distribution: WeightedIndex<f64>,
    group_distributions: Vec<WeightedIndex<f64>>,
}

impl WeightedGroupSampler {
    fn new(rng: &mut Random, nodes: u32, count: u32, exponent: f64) -> Self {
        let size = nodes / count;
        let weights = generate_power_law_weights(rng, size * count, exponent);
        let table = |weights: &[f64]| WeightedIndex::new(weights).expect("weights are positive");
        Self {
            size,
            global_distribution: table(&weights),
            group_distributions: weights.chunks(size as usize).map(table).collect(),
        }
    }

    fn sample_node(&self, rng: &mut Random) -> u32 {
        rng.sample(&self.global_distribution) as u32
    }

    /// Samples from `group` with probability `within_probability`, and otherwise from all nodes.
    fn sample_node_near_group(&self, rng: &mut Random, group: u32, within_probability: f64) -> u32 {
        match rng.random_bool(within_probability) {
            true => {
                group * self.size + rng.sample(&self.group_distributions[group as usize]) as u32
            }
            false => self.sample_node(rng),
        }
    }
}

fn generate_blocks(
    rng: &mut Random,
    nodes: u32,
    count: u32,
    degree: u32,
    within_probability: f64,
    exponent: f64,
) -> ArcList {
    let groups = WeightedGroupSampler::new(rng, nodes, count, exponent);
    let arc = |_| {
        let tail = groups.sample_node(rng);
        [tail, groups.sample_node_near_group(rng, tail / groups.size, within_probability)]
    };
    (0..nodes * degree / 2).map(arc).collect()
}

/// Blocks with these `fractions` of the nodes and one density, so that larger ones have higher
/// degrees. The mean degree is 24, and 5% of the links ignore the blocks.
fn generate_unequal_blocks(rng: &mut Random, node_count: u32, fractions: &[f64]) -> ArcList {
    let mut ranges = Vec::new();
    let mut start = 0;
    for fraction in fractions {
        let endpoint = start + (fraction * f64::from(node_count)) as u32;
        ranges.push(start..endpoint);
        start = endpoint;
    }
    let weights = fractions.iter().map(|fraction| fraction * fraction);
    let block_distribution = WeightedIndex::new(weights).expect("fractions are positive");
    let draw_arc = |_| {
        let block = &ranges[rng.sample(&block_distribution)];
        let range = if rng.random_bool(0.05) { &(0..start) } else { block };
        [(); 2].map(|()| rng.random_range(range.clone()))
    };
    (0..12 * node_count).map(draw_arc).collect()
}

/// Each paper cites 20 uniformly random earlier ones.
fn generate_uniform_citations(rng: &mut Random, node_count: u32) -> ArcList {
    (20..20 * node_count).map(|arc| [arc / 20, rng.random_range(0..arc / 20)]).collect()
}

/// Independent edges among a 25th of the nodes, whose log-odds are the sum of two normal fitnesses.
fn generate_saturated_hubs(rng: &mut Random, node_count: u32) -> ArcList {
    let node_count = node_count / 25;
    let draw_fitness = |_| 2.0 * rng.sample::<f64, _>(rand_distr::StandardNormal);
    let fitnesses = Vec::from_fn(node_count as usize, draw_fitness);
    let pairs = (0..node_count).flat_map(|node| (0..node).map(move |neighbor| [node, neighbor]));
    let is_linked = |pair: &[u32; 2]| {
        let fitness_sum: f64 = pair.iter().map(|&node| fitnesses[node as usize]).sum();
        rng.random_bool(1.0 / (1.0 + libm::exp(1.0 - fitness_sum)))
    };
    pairs.filter(is_linked).collect()
}

fn generate_uniform(rng: &mut Random, nodes: u32, degree: u32) -> ArcList {
    generate_blocks(rng, nodes, 1, degree, 0.0, UNIFORM_EXPONENT)
}

fn generate_bipartite(rng: &mut Random, nodes: u32, count: u32, exponents: [f64; 2]) -> ArcList {
    let first_item = nodes / 10 * 7;
    let users = WeightedGroupSampler::new(rng, first_item, count, exponents[0]);
    let items = WeightedGroupSampler::new(rng, nodes - first_item, count, exponents[1]);
    let arc = |_| {
        let user = users.sample_node(rng);
        [
            user,
            first_item
                + items.sample_node_near_group(rng, user / users.size, 1.0 - MIXING_FRACTION),
        ]
    };
    (0..5 * nodes).map(arc).collect()
}

/// Each paper cites about six earlier ones, by their fitness.
fn generate_citations(rng: &mut Random, nodes: u32, topics: u32) -> ArcList {
    let papers = WeightedGroupSampler::new(rng, nodes, topics, 2.8);
    let age = |paper: u32| paper % papers.size;
    let citation = |_| {
        let paper = rng.random_range(0..papers.size * topics);
        let cited = (0..1000).map(|_| {
            papers.sample_node_near_group(rng, paper / papers.size, 1.0 - MIXING_FRACTION)
        });
        cited.into_iter().find(|&cited| age(cited) < age(paper)).map(|cited| [paper, cited])
    };
    (0..6 * nodes).filter_map(citation).collect()
}

fn match_stubs(stubs: &[u32]) -> ArcList {
    stubs.as_chunks().0.to_vec()
}

fn generate_regular(rng: &mut Random, nodes: u32) -> ArcList {
    let mut stubs = Vec::from_iter((0..6 * nodes).map(|stub| stub / 6));
    stubs.shuffle(rng);
    match_stubs(&stubs)
}

/// Pairs `assortative_fraction` of the stubs with a stub of similar degree, up to `noise` in the
/// logarithm.
fn generate_assortative(
    rng: &mut Random,
    nodes: u32,
    assortative_fraction: f64,
    noise: f64,
    min_degree: f64,
) -> ArcList {
    let weights = generate_power_law_weights(rng, nodes, 2.8);
    let degree =
        |node: u32| (min_degree * weights[node as usize]).min(f64::from(nodes).sqrt()).floor();
    let mut stubs = Vec::from_iter((0..nodes).flat_map(|node| vec![node; degree(node) as usize]));
    stubs.shuffle(rng);
    let sorted_count = (assortative_fraction * stubs.len() as f64) as usize;
    stubs[..sorted_count].sort_by_cached_key(|&node| {
        let jitter: f64 = rng.sample(rand_distr::StandardNormal);
        (1e9 * (libm::log(degree(node)) + noise * jitter)) as i64
    });
    match_stubs(&stubs)
}

/// Ten hubs that each reach from a tenth to nine tenths of the nodes.
fn generate_high_degree_hubs(rng: &mut Random, nodes: u32) -> ArcList {
    let mut arcs = generate_uniform(rng, nodes, 4);
    for hub in 0..10 {
        let probability = 0.1 + 0.8 * f64::from(hub) / 9.0;
        arcs.extend((0..nodes).filter(|_| rng.random_bool(probability)).map(|node| [node, hub]));
    }
    arcs
}

fn generate_reciprocal(rng: &mut Random, nodes: u32) -> ArcList {
    let arcs = generate_blocks(rng, nodes, 1, 10, 0.0, 2.5);
    let reverse_arcs =
        arcs.iter().filter(|_| rng.random_bool(0.7)).map(|&[tail, head]| [head, tail]);
    reverse_arcs.chain(arcs.iter().copied()).collect()
}

/// A tenth of the nodes have both endpoints of 40% of the edges, and one endpoint of another 50%.
fn generate_core_periphery(rng: &mut Random, nodes: u32) -> ArcList {
    let edge = |_| {
        let uniform_draw: f64 = rng.random();
        [uniform_draw < 0.9, uniform_draw < 0.4].map(|in_core| {
            rng.random_range(if in_core { 0..nodes / 10 } else { nodes / 10..nodes })
        })
    };
    (0..5 * nodes).map(edge).collect()
}

/// The Barabási–Albert model. With probability `closure_probability`, a link goes instead to a
/// neighbour of the last node chosen, as in the Holme–Kim model.
fn generate_preferential_attachment(
    rng: &mut Random,
    nodes: u32,
    closure_probability: f64,
) -> ArcList {
    let mut arcs = vec![[0, 1], [2, 3]];
    let mut neighbors = vec![Vec::new(); nodes as usize];
    for node in 4..nodes {
        let previous_arc_count = arcs.len();
        let mut anchor = node;
        for _ in 0..4 {
            let anchor_neighbors: &Vec<u32> = &neighbors[anchor as usize];
            let chosen = if !anchor_neighbors.is_empty() && rng.random_bool(closure_probability) {
                anchor_neighbors[rng.random_range(0..anchor_neighbors.len())]
            } else {
                anchor = arcs[rng.random_range(0..previous_arc_count)][rng.random_range(0..2)];
                anchor
            };
            arcs.push([node, chosen]);
        }
        for &[node, chosen] in &arcs[previous_arc_count..] {
            neighbors[node as usize].push(chosen);
            neighbors[chosen as usize].push(node);
        }
    }
    arcs
}

fn generate_acyclic(rng: &mut Random, nodes: u32) -> ArcList {
    generate_uniform(rng, nodes, 10).into_iter().map(|[a, b]| [a.max(b), a.min(b)]).collect()
}

fn generate_planted_clique(rng: &mut Random, nodes: u32) -> ArcList {
    let clique = (0..50).flat_map(|node| (0..node).map(move |neighbor| [node, neighbor]));
    generate_uniform(rng, nodes, 10).into_iter().chain(clique).collect()
}

fn generate_lattice(nodes: u32) -> ArcList {
    let side = nodes.isqrt();
    let horizontal_arcs =
        (0..side * side).filter(|node| node % side > 0).map(|node| [node, node - 1]);
    horizontal_arcs.chain((side..side * side).map(|node| [node, node - side])).collect()
}

/// A ring with five neighbours on each side, and a tenth of the links rewired.
fn generate_small_world(rng: &mut Random, nodes: u32) -> ArcList {
    let ring = (0..nodes).flat_map(|node| (1..=5).map(move |step| [node, (node + step) % nodes]));
    let rewire = |[node, neighbor]: [u32; 2]| {
        [node, if rng.random_bool(0.1) { rng.random_range(0..nodes) } else { neighbor }]
    };
    ring.map(rewire).collect()
}
