"""Words with runs of one character, solved by enumeration and taken out of the LP."""
