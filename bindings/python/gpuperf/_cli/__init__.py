"""The gpuperf command: one module for each verb."""
