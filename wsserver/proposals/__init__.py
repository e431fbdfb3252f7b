"""Writes that wait for a second approver."""
