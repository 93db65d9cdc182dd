"""The wire protocol of SPEC.md, for both sides: frames, messages and sessions."""
