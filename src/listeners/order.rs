//! The ways in which listeners are sorted and grouped for a picture.

use super::attributes::Attributes;
use super::together::Together;
use crate::error::Result;
use crate::series::Name;
use crate::series::stats::median;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Name,
    Lag,
    Cluster,
    /// By its place among the attributes.
    Attribute(usize),
}

impl Order {
    fn all(attributes: &Attributes) -> Vec<Self> {
        (0..attributes.0.len())
            .map(Self::Attribute)
            .chain([Self::Cluster, Self::Lag, Self::Name])
            .collect()
    }

    pub fn first(attributes: &Attributes) -> Self {
        if attributes.0.is_empty() {
            Self::Lag
        } else {
            Self::Attribute(0)
        }
    }

    pub fn next(self, attributes: &Attributes) -> Self {
        let all = Self::all(attributes);
        all[all
            .iter()
            .position(|order| *order == self)
            .map_or(0, |place| (place + 1) % all.len())]
    }

    pub fn name(self, attributes: &Attributes) -> &str {
        match self {
            Self::Name => "name",
            Self::Lag => "lag",
            Self::Cluster => "cluster",
            Self::Attribute(place) => &attributes.0[place].name,
        }
    }

    pub fn named(name: &str, attributes: &Attributes) -> Result<Self> {
        let all = Self::all(attributes);
        Ok(all[Name::find(
            "order",
            name,
            &Vec::from_iter(all.iter().map(|order| order.name(attributes))),
        )?])
    }

    /// Named groups of listeners' numbers, all in order. A quantity is cut at its median. Those who fit no group come
    /// last, under an empty name.
    pub fn groups(self, together: &Together, attributes: &Attributes) -> Vec<(String, Vec<usize>)> {
        let raters = &together.audience.raters;
        let mut groups = match self {
            Self::Name => Vec::new(),
            Self::Lag => halves(&together.lags, |_| ["early", "late"].map(str::to_owned)),
            Self::Cluster => together
                .clusters
                .members
                .iter()
                .zip(1..)
                .map(|(members, number)| (format!("cluster {number}"), members.clone()))
                .collect(),
            Self::Attribute(place) if attributes.0[place].is_quantity() => {
                let numbers = Vec::from_iter(
                    raters
                        .iter()
                        .map(|rater| attributes.0[place].numbers.get(rater).copied()),
                );
                halves(&numbers, |middle| {
                    [format!("up to {middle}"), format!("over {middle}")]
                })
            }
            Self::Attribute(place) => {
                let members = |level: &str| {
                    Vec::from_iter((0..raters.len()).filter(|&rater| {
                        attributes.0[place]
                            .texts
                            .get(&raters[rater])
                            .is_some_and(|text| text == level)
                    }))
                };
                attributes.0[place]
                    .levels()
                    .into_iter()
                    .map(|level| (level.to_owned(), members(level)))
                    .collect()
            }
        };
        let mut is_placed = vec![false; raters.len()];
        groups
            .iter()
            .flat_map(|(_, members)| members)
            .for_each(|&rater| is_placed[rater] = true);
        groups.push((
            String::new(),
            (0..raters.len())
                .filter(|&rater| !is_placed[rater])
                .collect(),
        ));
        groups.retain(|(_, members)| !members.is_empty());
        groups
    }
}

fn halves(values: &[Option<f64>], names: impl Fn(f64) -> [String; 2]) -> Vec<(String, Vec<usize>)> {
    let mut known = Vec::from_iter(
        values
            .iter()
            .enumerate()
            .filter_map(|(rater, value)| Some((rater, (*value)?))),
    );
    known.sort_by(|a, b| a.1.total_cmp(&b.1));
    let middle = median(&mut Vec::from_iter(known.iter().map(|own| own.1)));
    let parts: [&[(usize, f64)]; 2] = known
        .split_at(known.partition_point(|own| own.1 <= middle))
        .into();
    names(middle)
        .into_iter()
        .zip(parts.map(|part| part.iter().map(|own| own.0).collect()))
        .collect()
}
