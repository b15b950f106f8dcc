//! Keeps the effects up with the editor's inputs, and adopts their delays.

use super::state::Session;
use crate::effects::{Delay, Effects, adopt_delays, delays, grade};
use crate::error::Result;
use crate::explore::Priority;
use crate::explore::jobs::Worker;

impl Session {
    pub fn want_effects(&mut self, is_wanted: bool) {
        self.analyses.effects.is_wanted = is_wanted;
        self.follow_inputs();
    }

    /// As soon as they are known.
    pub fn adopt_delays(&mut self) -> Result<()> {
        self.whole_data()?;
        self.analyses.effects.adopts_delays = true;
        self.tell("estimating the delays…");
        self.follow_inputs();
        self.finish_adopting();
        Ok(())
    }

    pub(super) fn follow_inputs(&mut self) {
        let mut inputs = self.draft.model.structure.trimmed().inputs;
        // The effects owe nothing to the model's orders and delays.
        for input in &mut inputs {
            input.links.clear();
        }
        let (modelling, own) = (self.whole_data(), &mut self.analyses.effects);
        if own.inputs.as_ref() == Some(&inputs) {
            return;
        }
        own.job.stop();
        (own.inputs, own.delays) = (None, None);
        let modelling = match modelling {
            Ok(modelling) if own.is_wanted || own.adopts_delays => modelling,
            unused => {
                own.result = unused.err().map(Err);
                return self.grade_steps();
            }
        };
        own.inputs = Some(inputs.clone());
        let work = move |worker: &Worker<Self>| {
            let (data, cancel) = (&modelling.folded.data, &worker.cancel);
            let effects = Effects::new(data, &inputs, 0, cancel)
                .and_then(|effects| effects.with_gains(cancel));
            let delays = match &effects {
                Ok(effects) => Ok(effects.delays(&inputs, 1)),
                Err(_) => delays(data, &inputs, 0, cancel),
            };
            Ok((effects, delays.ok()))
        };
        self.start(
            |session| &mut session.analyses.effects.job,
            Priority::Background,
            work,
            Self::take_effects,
        );
    }

    fn take_effects(&mut self, result: Result<(Result<Effects>, Option<Vec<Delay>>)>) {
        let (effects, delays) = result.unwrap_or_else(|error| (Err(error), None));
        (self.analyses.effects.result, self.analyses.effects.delays) = (Some(effects), delays);
        self.grade_steps();
        self.finish_adopting();
    }

    /// Only the steps of the inputs that the effects are of have a grade.
    pub(super) fn grade_steps(&mut self) {
        let (steps, own) = (&mut self.analyses.steps, &self.analyses.effects);
        grade(
            steps,
            own.delays.as_deref().unwrap_or_default(),
            &self.study.outputs,
        );
        let is_estimated = |name: &String| {
            own.delays.is_some() && own.inputs.iter().flatten().any(|input| input.name == *name)
        };
        for step in steps.iter_mut().filter(|step| !is_estimated(&step.input)) {
            step.grade = None;
        }
    }

    fn finish_adopting(&mut self) {
        let own = &mut self.analyses.effects;
        if own.job.is_running() || !std::mem::take(&mut own.adopts_delays) {
            return;
        }
        match (own.delays.clone(), own.result.clone()) {
            (Some(delays), _) => {
                self.adopt(adopt_delays(&self.draft.model.structure, &delays));
                self.tell(format!(
                    "adopted the delays of the significant effects: {}",
                    delays.len()
                ));
            }
            (None, Some(Err(error))) => self.complain(error),
            (None, _) => {}
        }
    }
}
