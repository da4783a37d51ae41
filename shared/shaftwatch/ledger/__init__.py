"""The ledger: what it holds, what that grants, and proofs that need no server."""
