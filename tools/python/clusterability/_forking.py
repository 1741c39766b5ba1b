"""Fork safety for a child that is forked while another thread is in a call.

Such a child inherits every lock that the thread held, and nothing will release them.
This module covers the locks of imports, and `fork_safety.rs` those of the native libraries.
"""

import os
from _thread import RLock

# Held around each lazy import, so that a fork waits for the import to finish.
LAZY_IMPORT_LOCK = RLock()

os.register_at_fork(
    before=LAZY_IMPORT_LOCK.acquire,
    after_in_parent=LAZY_IMPORT_LOCK.release,
    after_in_child=LAZY_IMPORT_LOCK.release,
)
