//! The structures that a search tries. Which ones depends on the size of the data, never on its ratings.

use crate::model::{Edit, Family, Ridge, Setting, Structure, Transform};
use crate::series::Dataset;

/// Up to this many inputs are tried one by one; more are tried in their groups.
const FEW_INPUTS: usize = 24;
/// Up to this many songs, a search also grows a model input by input.
const FEW_SONGS: usize = 20;
/// Rows × parameters² up to which iterative families are tried.
const ITERATIVE_WORK: usize = 3_000_000;

/// Some changes to one structure that are judged separately, output by output, and then applied together.
pub(super) struct Move {
    pub edits: Vec<Edit>,
}

/// A first structure from each family that is affordable. `base` gives the inputs and the centring.
pub(super) fn openings(base: &Structure, data: &Dataset) -> Vec<Structure> {
    let plain =
        |family| Structure { centre: base.centre, ..Structure::new(family, &base.input_names(), base.outputs()) };
    let arx = |na: usize, nk: usize, ridge: f64| {
        let mut structure = Structure { ridge: Ridge::Fixed(ridge), ..plain(Family::Arx) };
        structure.na.iter_mut().flatten().for_each(|order| *order = na);
        structure.inputs.iter_mut().flat_map(|input| &mut input.links).for_each(|link| link.nk = nk);
        structure
    };
    let mut openings = vec![plain(Family::Lags), arx(2, 1, 0.0), arx(1, 0, 0.1)];
    if base.input_names().len() <= FEW_INPUTS {
        openings.extend([arx(2, 0, 0.0), arx(2, 2, 0.0), arx(2, 3, 0.0)]);
    }
    let is_affordable = |structure: &Structure| {
        data.rows_used() * structure.parameters().pow(2) * data.songs.len().min(20) / 10 <= ITERATIVE_WORK
    };
    openings.extend([Family::Oe, Family::Ss].map(plain).into_iter().filter(is_affordable));
    openings
}

/// Few songs cannot teach a model of many inputs. For them a search also grows this one, in which no input is on yet.
pub(super) fn seed(base: &Structure, data: &Dataset) -> Option<Structure> {
    let outputs = base.outputs();
    let mut seed = Structure {
        centre: base.centre,
        na: Structure::own_feedback(outputs, 1),
        ..Structure::new(Family::Arx, &base.input_names(), outputs)
    };
    seed.inputs.iter_mut().flat_map(|input| &mut input.links).for_each(|link| link.on = false);
    (data.songs.len() <= FEW_SONGS && seed.inputs.len() > 1).then_some(seed)
}

/// Switching on each input that is off.
pub(super) fn additions(structure: &Structure) -> Vec<Move> {
    let off = (0..structure.inputs.len()).filter(|&input| !structure.inputs[input].is_on());
    off.map(|input| Move { edits: vec![Edit::Order { input, output: None, step: 1 }] }).collect()
}

/// The model that knows nothing of the music.
pub(super) fn without_inputs(base: &Structure) -> Structure {
    let outputs = base.outputs();
    Structure {
        centre: base.centre,
        na: vec![vec![0; outputs]; outputs],
        ..Structure::new(Family::Arx, &[""; 0], outputs)
    }
}

/// The rounds of a search, in order. Each gives its moves for the best structure so far.
/// `groups` lists related inputs by their place in the structure.
pub(super) fn round(round: usize, structure: &Structure, groups: &[Vec<usize>]) -> Option<Vec<Move>> {
    let on: Vec<usize> = (0..structure.inputs.len()).filter(|&input| structure.inputs[input].is_on()).collect();
    let is_few = structure.inputs.len() <= FEW_INPUTS && (structure.family.is_linear() || structure.inputs.len() <= 4);
    let singly = || on.iter().map(|&input| vec![input]).collect::<Vec<_>>();
    let each = |units: Vec<Vec<usize>>, edit: &dyn Fn(usize) -> Edit| -> Vec<Move> {
        units.into_iter().map(|unit| Move { edits: unit.into_iter().map(edit).collect() }).collect()
    };
    let units = || if is_few { singly() } else { vec![on.clone()] };
    let both = |moves: &dyn Fn(isize) -> Vec<Move>| [-1, 1].into_iter().flat_map(moves).collect::<Vec<_>>();
    let is_dynamic = |setting: &Setting| {
        !matches!(setting, Setting::Family | Setting::Centre | Setting::Tau(_) | Setting::LevelRidge)
    };
    let settings = || {
        structure
            .settings()
            .into_iter()
            .filter(is_dynamic)
            .filter(|s| *s != Setting::Ridge || structure.family == Family::Arx)
    };
    Some(match round {
        0 | 5 if round == 0 || is_few => each(if is_few { singly() } else { groups.to_vec() }, &|input| Edit::Order {
            input,
            output: None,
            step: -(crate::limits::ORDER as isize),
        }),
        1 => both(&|step| each(units(), &|input| Edit::Delay { input, output: None, step })),
        2 => both(&|step| settings().map(|setting| Move { edits: vec![Edit::Step { setting, step }] }).collect()),
        3 if structure.family.most_nb() > 1 => {
            both(&|step| each(units(), &|input| Edit::Order { input, output: None, step }))
        }
        4 if is_few => {
            Transform::ALL[1..].iter().flat_map(|&to| each(singly(), &|input| Edit::Transform { input, to })).collect()
        }
        3..=5 => Vec::new(),
        _ => return None,
    })
}

impl Move {
    /// With an output, only that output's links change; none if the move cannot be limited so, or changes nothing.
    pub fn apply(&self, structure: &Structure, only: Option<usize>) -> Option<Structure> {
        let mut next = structure.clone();
        for &edit in &self.edits {
            let edit = match edit {
                _ if only.is_none() => edit,
                _ if structure.family == Family::Ss => return None,
                Edit::Order { input, step, .. } => Edit::Order { input, output: only, step },
                Edit::Delay { input, step, .. } => Edit::Delay { input, output: only, step },
                _ => return None,
            };
            next = next.edited(edit).unwrap_or(next);
        }
        (next.trimmed() != structure.trimmed()).then_some(next)
    }
}
