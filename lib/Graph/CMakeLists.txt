refops_stage(Graph
  SOURCES
    BlockProducts.cpp
    ChooseLayouts.cpp
    EvaluateConstants.cpp
    Factors.cpp
    FoldViews.cpp
    IsolateProducts.cpp
    LowerPrecision.cpp
    MoveScales.cpp
    Normalize.cpp
    Piece.cpp
    PreventTraps.cpp
    PushSlices.cpp
    RecognizeProducts.cpp
    SettleSizes.cpp
    View.cpp
  USES RefOps::Admit RefOps::System)
