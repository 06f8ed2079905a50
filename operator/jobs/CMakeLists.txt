slotwarden_library(jobs PUBLIC pool)
