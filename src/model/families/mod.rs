//! The families of models. Each has a folder, and one line here.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::family::{Spec, Traits};

macro_rules! families {
    ($($family:ident($spec:ty) $(in $folder:ident)?,)*) => {
        $($(pub mod $folder;)?)*

        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
        #[serde(rename_all = "lowercase")]
        #[strum(serialize_all = "lowercase")]
        pub enum Family { $($family,)* }

        /// A family with the values of its own keys.
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        pub enum FamilySpec { $($family($spec),)* }

        impl Family {
            pub const ALL: [Self; [$(Self::$family),*].len()] = [$(Self::$family),*];

            pub fn defaults(self, outputs: usize) -> FamilySpec {
                match self { $(Self::$family => FamilySpec::$family(Spec::defaults(outputs)),)* }
            }
        }

        impl FamilySpec {
            pub fn family(&self) -> Family {
                match self { $(Self::$family(_) => Family::$family,)* }
            }

            pub(super) fn get(&self) -> &dyn Spec {
                match self { $(Self::$family(spec) => spec,)* }
            }

            pub(super) fn get_mut(&mut self) -> &mut dyn Spec {
                match self { $(Self::$family(spec) => spec,)* }
            }
        }
    };
}

// In the order that the editor steps through them. A folder is named by the first of its families.
families! {
    Arx(polynomial::Arx) in polynomial,
    Lags(lags::Lags) in lags,
    Ss(state_space::StateSpace) in state_space,
    Oe(polynomial::OutputError),
    Armax(polynomial::Armax),
    Bj(polynomial::BoxJenkins),
    Schubert(polynomial::Schubert),
    Arimax(polynomial::Arimax),
}

impl Family {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn traits(self) -> Traits {
        self.defaults(0).get().traits()
    }

    pub fn is_closed_form(self) -> bool {
        self.traits().is_closed_form
    }

    /// Its own keys.
    pub fn keys(self) -> Vec<&'static str> {
        self.defaults(0)
            .get_mut()
            .keys()
            .iter()
            .map(|key| key.name)
            .collect()
    }
}
