"""MiniWoB++'s tasks as free-form tasks, scored by the pages' own reward."""
