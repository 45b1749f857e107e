"""The decision of each rule: small pure functions, in a module for each topic. Modules here are found by themselves."""
