// Runs of ops that a task takes its rows through, at sizes where they are chosen.

// DEFINE: %{entry} = attention
// DEFINE: %{shapes} = --input-shape 601x32 --input-shape 700x32 --input-shape 700x32
// DEFINE: %{run} = ref-runner %s --entry %{entry} %{shapes}
// DEFINE: %{same_bits} = %{run} --check --threads 1 --output %t.npy && \
// DEFINE:   %{run} --threads 3 --expect %t.npy && %{run} --check --no-specialize --threads 2

// RUN: %{same_bits}
// RUN: %{run} --threads 2 --print-schedule | grep -E 'product|loops' | FileCheck %s --check-prefix=ATTENTION
// RUN: %{run} --threads 2 --print-schedule --no-specialize | grep -E 'product|loops' \
// RUN:   | FileCheck %s --check-prefix=ATTENTION
// ATTENTION: product {{.*}} in group 0
// ATTENTION-COUNT-5: loops {{.*}} in group 0
// ATTENTION-NEXT: product {{.*}} in group 0
// ATTENTION-NOT: {{.}}

// The scores of 8,192 tokens would take 512 MB.
// RUN: ref-compile %s --entry attention --input-shape 8192x32 --input-shape 8192x32 --input-shape 8192x32 \
// RUN:   --threads 2 --emit llvm -o - | FileCheck %s --check-prefix=SMALL
// SMALL-LABEL: define {{.*}}workspace_size
// SMALL: ret i64 {{[12]?[0-9]{7}$}}
func.func @attention(%q: tensor<?x32xf32>, %k: tensor<?x32xf32>, %v: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %queries = call @heads(%q) : (tensor<?x32xf32>) -> tensor<2x?x16xf32>
  %keys = call @heads(%k) : (tensor<?x32xf32>) -> tensor<2x?x16xf32>
  %values = call @heads(%v) : (tensor<?x32xf32>) -> tensor<2x?x16xf32>
  %scores = ref.batch_matmul %queries, %keys {transpose_rhs}
      : (tensor<2x?x16xf32>, tensor<2x?x16xf32>) -> tensor<2x?x?xf32>
  %shares = linalg.softmax dimension(2) ins(%scores : tensor<2x?x?xf32>) outs(%scores : tensor<2x?x?xf32>)
      -> tensor<2x?x?xf32>
  %mixed = ref.batch_matmul %shares, %values : (tensor<2x?x?xf32>, tensor<2x?x16xf32>) -> tensor<2x?x16xf32>
  %c0 = arith.constant 0 : index
  %tokens = tensor.dim %q, %c0 : tensor<?x32xf32>
  %empty = tensor.empty(%tokens) : tensor<?x2x16xf32>
  %turned = linalg.transpose ins(%mixed : tensor<2x?x16xf32>) outs(%empty : tensor<?x2x16xf32>) permutation = [1, 0, 2]
  %merged = tensor.collapse_shape %turned [[0], [1, 2]] : tensor<?x2x16xf32> into tensor<?x32xf32>
  return %merged : tensor<?x32xf32>
}

func.func private @heads(%x: tensor<?x32xf32>) -> tensor<2x?x16xf32> {
  %c0 = arith.constant 0 : index
  %tokens = tensor.dim %x, %c0 : tensor<?x32xf32>
  %split = tensor.expand_shape %x [[0], [1, 2]] output_shape [%tokens, 2, 16] : tensor<?x32xf32> into tensor<?x2x16xf32>
  %empty = tensor.empty(%tokens) : tensor<2x?x16xf32>
  %heads = linalg.transpose ins(%split : tensor<?x2x16xf32>) outs(%empty : tensor<2x?x16xf32>) permutation = [1, 0, 2]
  return %heads : tensor<2x?x16xf32>
}

// REDEFINE: %{entry} = mlp
// REDEFINE: %{shapes} = --input-shape 2001x16
// RUN: %{same_bits}
// RUN: %{run} --threads 2 --print-schedule | FileCheck %s --check-prefix=MLP
// MLP-COUNT-2: product {{.*}} in group 0
func.func @mlp(%x: tensor<?x16xf32>) -> tensor<?x16xf32> {
  %up = arith.constant dense<0.25> : tensor<16x256xf32>
  %down = arith.constant dense<-0.5> : tensor<256x16xf32>
  %hidden = ref.fully_connected %x, %up {activation = #ref.activation<relu>}
      : (tensor<?x16xf32>, tensor<16x256xf32>) -> tensor<?x256xf32>
  %y = ref.fully_connected %hidden, %down : (tensor<?x256xf32>, tensor<256x16xf32>) -> tensor<?x16xf32>
  return %y : tensor<?x16xf32>
}

// Each row needs all the others, so no task can have some alone.
// REDEFINE: %{entry} = all_pairs
// RUN: %{same_bits}
// RUN: %{run} --threads 2 --print-schedule | FileCheck %s --check-prefix=APART
// APART-NOT: in group
func.func @all_pairs(%x: tensor<?x16xf32>) -> tensor<?x?xf32> {
  %sizes = math.absf %x : tensor<?x16xf32>
  %y = ref.batch_matmul %sizes, %sizes {transpose_rhs} : (tensor<?x16xf32>, tensor<?x16xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
