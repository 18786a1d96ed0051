refops_stage(Graph
  SOURCES
    BlockProducts.cpp
    CheckFirst.cpp
    ChooseLayouts.cpp
    EvaluateConstants.cpp
    FoldViews.cpp
    LowerPrecision.cpp
    MoveScales.cpp
    Normalize.cpp
    RecognizeProducts.cpp
    SettleSizes.cpp
    View.cpp
  USES RefOps::IR RefOps::System)
