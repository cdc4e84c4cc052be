"""Enrolment, useful-feature selection and the store on disk."""
