// DEFINE: %{after} = not ref-opt %s 2>&1 --ref-check-promise=stage
// RUN: %{after}=admit | FileCheck %s --check-prefix ADMIT
// RUN: %{after}=graph | FileCheck %s --check-prefix GRAPH
// RUN: %{after}=memory | FileCheck %s --check-prefix MEMORY
// RUN: %{after}=other | FileCheck %s --check-prefix OTHER
// RUN: ref-opt %s --convert-ref-to-linalg --ref-recognize-products -o %t
// RUN: not ref-opt %t --ref-check-promise=stage=fusion 2>&1 | FileCheck %s --check-prefix FUSION
// RUN: ref-opt %t --ref-check-promise=stage=graph --ref-schedule --ref-check-promise=stage=fusion

// ADMIT: 'cf.assert' op breaks the promise
// GRAPH: 'ref.batch_matmul' op breaks the promise that no ref op is left
// FUSION: 'ref_graph.product' op breaks the promise that every product has a tile
// MEMORY: op breaks the promise that no tensor is left
// OTHER: no stage is named 'other'
!m = tensor<8x8xf32>
func.func @main(%a: !m, %holds: i1) -> !m {
  cf.assert %holds, "my own"
  %r = ref.batch_matmul %a, %a : (!m, !m) -> !m
  return %r : !m
}
