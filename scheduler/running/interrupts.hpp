// The scheduler's side of InterruptCheck.
#pragma once

namespace tercet {

/// Calls this thread's innermost check, if it has one. The caller must hold no lock, since the
/// check may run a session itself.
void poll_interrupt_check();

}  // namespace tercet
