"""A prompt's file as a form, and edits of the form as the least changes to the file."""
