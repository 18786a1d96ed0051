// A frontend's own functions stay, and call what RefOps has compiled.

// RUN: ref-opt %s --ref-to-llvm=threads=1 -o %t
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=linalg. --implicit-check-not="= ref." < %t
// RUN: sed -n 's/^mlir-opt-22 lowered.mlir//p' %source/docs/linking.md | xargs mlir-opt %t \
// RUN:   | mlir-runner -e main --entry-point-result=void --shared-libs=%runner_utils | FileCheck %s

// RUN: ref-opt %s --ref-to-llvm="threads=1 entry=square" | FileCheck %s --check-prefix=ENTRY
// ENTRY-NOT: func.func

// IR: llvm.func @square({{.*}}) -> i32
func.func @square(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = ref.batch_matmul %x, %x : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// IR: memref.global
memref.global "private" constant @values : memref<2x2xf32> = dense<[[1.0, 2.0], [3.0, 4.0]]>
// IR: func.func private @printMemrefF32
func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})

func.func private @twice(%n: index) -> index {
  %sum = arith.addi %n, %n : index
  return %sum : index
}

// IR: func.func @on_buffers(%{{.*}}: memref<2x2xf32>, %{{.*}}: memref<2x2xf32>) {
func.func @on_buffers(%in: memref<2x2xf32>, %out: memref<2x2xf32>) {
  %x = bufferization.to_tensor %in restrict : memref<2x2xf32> to tensor<2x2xf32>
  %y = call @square(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  bufferization.materialize_in_destination %y in writable %out : (tensor<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

func.func @external_call_between(%x: tensor<?x2xf32>) -> (tensor<?x1xf32>, f32) {
  %zero = arith.constant 0 : index
  %w = arith.constant dense<[[10.0], [1.0]]> : tensor<2x1xf32>
  %negated = arith.negf %x : tensor<?x2xf32>
  %shown = tensor.cast %negated : tensor<?x2xf32> to tensor<*xf32>
  call @printMemrefF32(%shown) : (tensor<*xf32>) -> ()
  %y = ref.fully_connected %negated, %w : (tensor<?x2xf32>, tensor<2x1xf32>) -> tensor<?x1xf32>
  %first = tensor.extract %y[%zero, %zero] : tensor<?x1xf32>
  return %y, %first : tensor<?x1xf32>, f32
}

// The result's size comes from a value, so the call asks for more workspace.
func.func @sized_by_value(%count: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %length = call @twice(%count) : (index) -> index
  vector.print %length : index
  %numbers = tensor.generate %length {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  %doubled = arith.addi %numbers, %numbers : tensor<?xindex>
  vector.print str "\n"
  %end = arith.subi %length, %one : index
  %last = tensor.extract %doubled[%end] : tensor<?xindex>
  vector.print %last : index
  return
}

func.func @main() {
  %in = memref.get_global @values : memref<2x2xf32>
  %out = memref.alloca() : memref<2x2xf32>
  call @on_buffers(%in, %out) : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  %square = bufferization.to_tensor %out restrict : memref<2x2xf32> to tensor<2x2xf32>
  // A view with gaps in it.
  %turned = tensor.extract_slice %square[1, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<1x2xf32>
  %rows = tensor.cast %turned : tensor<1x2xf32> to tensor<?x2xf32>
  // CHECK: [-15, -22]
  %y, %first = call @external_call_between(%rows) : (tensor<?x2xf32>) -> (tensor<?x1xf32>, f32)
  // CHECK: -172
  vector.print %first : f32
  %count = arith.constant 5000 : index
  // CHECK: 10000
  // CHECK: 19998
  call @sized_by_value(%count) : (index) -> ()
  return
}
