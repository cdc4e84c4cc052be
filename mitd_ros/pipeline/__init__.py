"""Candidates, their confirmation, the detector, the tracker and pose."""
