"""Reading what a call of the module did from its trace."""

import json

import tercet


def events_named(start, action, folder):
    """The events of `action` whose names start so, and its result."""
    tercet.start_trace()
    result = action()
    tercet.stop_trace()
    tercet.save_trace(folder / "trace.json")
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    return [event for event in events if event["name"].startswith(start)], result
