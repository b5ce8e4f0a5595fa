arborlu_layer(base OpenMP::OpenMP_CXX fmt::fmt)
arborlu_layer(sparse arborlu_base)
arborlu_layer(io arborlu_base ZLIB::ZLIB)
arborlu_layer(analysis arborlu_sparse arborlu_dep::METIS arborlu_dep::AMD)
