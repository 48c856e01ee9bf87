"""Linear and mixed-integer programs, solved by OR-Tools."""
