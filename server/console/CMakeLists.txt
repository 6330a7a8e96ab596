add_library(isotrope_console files.cc)
