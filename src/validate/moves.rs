//! The structures that a search tries. Which ones depends on the size of the data, never on its ratings.
//!
//! The thresholds were tuned on VGMIDI, DEAM, small draws from them, and the demo.

use strum::VariantArray;

use crate::limits;
use crate::model::families::lags::Lags;
use crate::model::families::polynomial::{Arx, own_feedback};
use crate::model::{Cell, Edit, Family, FamilySpec, Setting, Structure, Transform};
use crate::series::Dataset;

/// Up to this many inputs are tried one by one; more are tried in their groups. An iterative family allows fewer.
const FEW_INPUTS: usize = 24;
const FEW_INPUTS_TO_ITERATE: usize = 4;
/// Up to this many songs, a search also grows a model input by input.
const FEW_SONGS: usize = 20;
/// Rows × parameters² × folds up to which iterative families are tried: about a second's work.
const MAX_ITERATIVE_WORK: usize = 30_000_000;

/// Some changes to one structure that are judged separately, output by output, and then applied together.
pub(super) struct Move(Vec<Edit>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
pub(super) enum Round {
    Drop,
    Delays,
    Keys,
    Orders,
    Transforms,
    /// An input may have become idle since the first round.
    DropAgain,
}

/// `base` gives the inputs and the centring.
fn plain(base: &Structure, family: Family) -> Structure {
    Structure {
        centre: base.centre,
        ..Structure::new(family, &base.input_names(), base.outputs)
    }
}

fn arx(base: &Structure, na: Vec<Vec<usize>>, nk: usize, ridge: f64) -> Structure {
    let mut structure = Structure {
        spec: FamilySpec::Arx(Arx {
            na,
            ridge: ridge.into(),
        }),
        ..plain(base, Family::Arx)
    };
    for link in structure.links_mut() {
        link.nk = nk;
    }
    structure
}

/// A first structure from each family that is affordable.
pub(super) fn initial_candidates(base: &Structure, data: &Dataset) -> Vec<Structure> {
    let coupled =
        |na: usize, nk, ridge| arx(base, vec![vec![na; base.outputs]; base.outputs], nk, ridge);
    let mut candidates = vec![coupled(2, 1, 0.0), coupled(1, 0, 0.1)];
    if base.input_names().len() <= FEW_INPUTS {
        candidates.extend([0, 2, 3].map(|nk| coupled(2, nk, 0.0)));
    }
    let work = |structure: &Structure| {
        data.rows_used() * structure.parameters().pow(2) * data.songs.len().min(FEW_SONGS)
    };
    for family in Family::ALL
        .into_iter()
        .filter(|family| family.traits().opens_search)
    {
        let structure = plain(base, family);
        if family.is_closed_form() || work(&structure) <= MAX_ITERATIVE_WORK {
            candidates.push(structure);
        }
    }
    if base.prior.is_some() {
        candidates.push(Structure {
            prior: base.prior.clone(),
            ..plain(base, Family::Lags)
        });
    }
    // A fit's time grows with the cube of inputs × time constants. A later round tries more of those.
    for candidate in &mut candidates {
        if candidate.family() == Family::Lags && candidate.inputs.len() > FEW_INPUTS {
            candidate.spec = FamilySpec::Lags(Lags::brief());
        }
    }
    candidates
}

/// `lags` with the prior, if there is one, and with every input off.
pub(super) fn bare_lags(base: &Structure) -> Structure {
    let mut bare = Structure {
        spec: FamilySpec::Lags(Lags::brief()),
        prior: base.prior.clone(),
        ..plain(base, Family::Lags)
    };
    for link in bare.links_mut() {
        link.on = false;
    }
    bare
}

/// Few songs cannot teach a model of many inputs. For them a search also grows this one, in which no input is on yet.
pub(super) fn seed(base: &Structure, data: &Dataset) -> Option<Structure> {
    let mut seed = arx(base, own_feedback(base.outputs, 1), 1, 0.0);
    for link in seed.links_mut() {
        link.on = false;
    }
    (data.songs.len() <= FEW_SONGS && seed.inputs.len() > 1).then_some(seed)
}

/// Switching on each input that is off.
pub(super) fn additions(structure: &Structure) -> Vec<Move> {
    let off = (0..structure.inputs.len()).filter(|&input| !structure.inputs[input].is_on());
    off.map(|input| {
        Move(vec![Edit::Order {
            input,
            output: None,
            step: 1,
        }])
    })
    .collect()
}

/// The model that knows nothing of the music.
pub(super) fn without_inputs(base: &Structure) -> Structure {
    Structure {
        inputs: Vec::new(),
        ..arx(base, own_feedback(base.outputs, 0), 0, 0.0)
    }
}

/// For each set of inputs, the move that makes `edit` to them all.
fn for_each_set(sets: &[Vec<usize>], edit: impl Fn(usize) -> Edit) -> Vec<Move> {
    sets.iter()
        .map(|set| Move(set.iter().copied().map(&edit).collect()))
        .collect()
}

/// `(to, from)`, for the order of an output's past.
fn feedback(setting: Setting) -> Option<(usize, usize)> {
    match setting {
        Setting::Key(_, Cell::Feedback { to, from }) => Some((to, from)),
        _ => None,
    }
}

impl Round {
    /// For the best structure so far. `groups` lists related inputs by their place in it.
    pub fn moves(self, structure: &Structure, groups: &[Vec<usize>]) -> Vec<Move> {
        let traits = structure.family().traits();
        let on: Vec<usize> = (0..structure.inputs.len())
            .filter(|&input| structure.inputs[input].is_on())
            .collect();
        let is_few = structure.inputs.len()
            <= if traits.is_closed_form {
                FEW_INPUTS
            } else {
                FEW_INPUTS_TO_ITERATE
            };
        let sets: Vec<Vec<usize>> = if is_few {
            on.iter().map(|&input| vec![input]).collect()
        } else {
            vec![on]
        };
        let drop = |input| Edit::Order {
            input,
            output: None,
            step: -(limits::ORDER as isize),
        };
        let mut moves = Vec::new();
        match self {
            Self::Drop | Self::DropAgain if is_few => moves = for_each_set(&sets, drop),
            Self::Drop => moves = for_each_set(groups, drop),
            Self::Delays => {
                for step in [-1, 1] {
                    moves.extend(for_each_set(&sets, |input| Edit::Delay {
                        input,
                        output: None,
                        step,
                    }));
                }
            }
            Self::Keys => {
                // One output's past is stepped for all outputs at once, and judged for each.
                let is_same_past = |a: &Setting, b: &Setting| {
                    feedback(*a)
                        .zip(feedback(*b))
                        .is_some_and(|((_, a), (_, b))| a == b)
                };
                for step in [-1, 1] {
                    for settings in structure.coarse_settings().chunk_by(is_same_past) {
                        moves.push(Move(
                            settings
                                .iter()
                                .map(|&setting| Edit::Step { setting, step })
                                .collect(),
                        ));
                    }
                }
            }
            Self::Orders if traits.max_nb > 1 => {
                for step in [-1, 1] {
                    moves.extend(for_each_set(&sets, |input| Edit::Order {
                        input,
                        output: None,
                        step,
                    }));
                }
            }
            Self::Transforms if is_few => {
                for &to in &Transform::VARIANTS[1..] {
                    moves.extend(for_each_set(&sets, |input| Edit::Transform { input, to }));
                }
            }
            Self::Orders | Self::Transforms | Self::DropAgain => {}
        }
        moves
    }
}

impl Move {
    /// With an output, only that output's links change; none if the move cannot be limited so, or changes nothing.
    pub fn apply(&self, structure: &Structure, only: Option<usize>) -> Option<Structure> {
        let mut next = structure.clone();
        for &edit in &self.0 {
            let edit = match edit {
                _ if only.is_none() => edit,
                _ if structure.family().traits().shares_links => return None,
                Edit::Order { input, step, .. } => Edit::Order {
                    input,
                    output: only,
                    step,
                },
                Edit::Delay { input, step, .. } => Edit::Delay {
                    input,
                    output: only,
                    step,
                },
                Edit::Step { setting, .. } if Some(feedback(setting)?.0) == only => edit,
                Edit::Step { .. } => continue,
                Edit::Toggle { .. } | Edit::Transform { .. } => return None,
            };
            next = next.edited(edit).unwrap_or(next);
        }
        (next.trimmed() != structure.trimmed()).then_some(next)
    }
}
