arborlu_layer(base OpenMP::OpenMP_CXX fmt::fmt)
arborlu_layer(sparse arborlu_base)
