"""Prints what a screen reader finds in Gatehouse's window, as a JSON list."""
import json

import pyatspi


def walk(node):
    states = node.getState()
    box = node.queryComponent().getExtents(pyatspi.DESKTOP_COORDS)
    has_text = 'Text' in node.get_interfaces()
    yield {
        'role': node.getRoleName(),
        'name': node.name,
        'text': node.queryText().getText(0, -1) if has_text else '',
        'focused': states.contains(pyatspi.STATE_FOCUSED),
        'checked': states.contains(pyatspi.STATE_CHECKED) or states.contains(pyatspi.STATE_PRESSED),
        'enabled': states.contains(pyatspi.STATE_ENABLED),
        'x': box.x + box.width // 2,
        'y': box.y + box.height // 2,
    }
    for child in node:
        yield from walk(child)


apps = pyatspi.Registry.getDesktop(0)
print(json.dumps([part for app in apps for window in app for part in walk(window)]))
