"""Where agents' commands run: one of Harbor's back ends, or our own on bubblewrap."""

from runner.sandbox.backends import Backend, choose_backend

__all__ = ["Backend", "choose_backend"]
