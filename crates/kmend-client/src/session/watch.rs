//! Reading the answer to a watch, an event a line.

use std::ops::ControlFlow;

use kmend_api::Request;

use super::{Session, USER_AGENT};
use crate::error::Error;

impl Session<'_> {
    /// Gives `hear` each event as it comes. A refusal is an error, and a broken connection after the start a warning.
    pub(crate) fn watch(
        &self,
        mut request: Request,
        hear: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        request.user_agent = USER_AGENT.into();
        let mut line = Vec::new();
        let answer = self.cluster.watch(request, &mut |bytes| {
            for part in bytes.split_inclusive(|&byte| byte == b'\n') {
                line.extend_from_slice(part);
                if part.ends_with(b"\n") {
                    hear(&std::mem::take(&mut line))?;
                }
            }
            ControlFlow::Continue(())
        })?;
        answer.warnings.iter().for_each(|warning| self.warn(warning));
        if answer.is_success() { Ok(()) } else { Err(answer.into_result().err().unwrap_or_default().into()) }
    }
}
