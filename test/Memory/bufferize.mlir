// RUN: ref-opt %s --ref-bufferize | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=.copy

!t = tensor<4xf32>

// CHECK-LABEL: @result_in_place
// CHECK: %[[RESULT:.*]] = memref.reinterpret_cast %arg1
// CHECK: linalg.exp ins(%arg0 : memref<4xf32>) outs(%[[RESULT]] :
func.func @result_in_place(%in: memref<4xf32>, %out: memref<f32>) {
  %x = bufferization.to_tensor %in restrict : memref<4xf32> to !t
  %y = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %view = memref.reinterpret_cast %out to offset: [0], sizes: [4], strides: [1] : memref<f32> to memref<4xf32>
  bufferization.materialize_in_destination %y in writable %view : (!t, memref<4xf32>) -> ()
  return
}

// The branch that passes a read-only tensor on makes the copy, so that the sum
// starts from its fill.
// CHECK-LABEL: @branches
// CHECK: %[[SUM:.*]] = memref.alloc
// CHECK: linalg.fill {{.*}} outs(%[[SUM]] :
// CHECK-NEXT: linalg.matvec {{.*}} outs(%[[SUM]] :
// CHECK: } else {
// CHECK: memref.alloc
// CHECK: linalg.copy ins(%arg1 :
func.func @branches(%matrix: memref<4x4xf32>, %vector: memref<4xf32>, %c: i1, %zero: f32, %i: index) -> f32 {
  %m = bufferization.to_tensor %matrix restrict : memref<4x4xf32> to tensor<4x4xf32>
  %x = bufferization.to_tensor %vector restrict : memref<4xf32> to !t
  %r = scf.if %c -> !t {
    %empty = tensor.empty() : !t
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
    %y = linalg.matvec ins(%m, %x : tensor<4x4xf32>, !t) outs(%zeros : !t) -> !t
    scf.yield %y : !t
  } else {
    scf.yield %x : !t
  }
  %element = tensor.extract %r[%i] : !t
  return %element : f32
}

// CHECK-LABEL: @two_unknown_sizes
// CHECK: memref.reinterpret_cast %arg0 to offset: [0], sizes: [%arg1, %arg2], strides: [%{{.*}}, 1]
func.func @two_unknown_sizes(%in: memref<?xf32>, %m: index, %n: index, %i: index) -> f32 {
  %x = bufferization.to_tensor %in restrict : memref<?xf32> to tensor<?xf32>
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  %element = tensor.extract %y[%i, %i] : tensor<?x?xf32>
  return %element : f32
}

// Updates of a carried tensor stay in its buffer, through inner loops and branches.
// CHECK-LABEL: @updates_in_place
// CHECK: scf.for
// CHECK: scf.for
// CHECK: scf.if
// CHECK: memref.store
func.func @updates_in_place(%buffer: memref<4xf32>, %n: index, %c: i1, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = bufferization.to_tensor %buffer restrict writable : memref<4xf32> to !t
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %x) -> !t {
    %s = scf.for %j = %i to %n step %c1 iter_args(%inner = %outer) -> !t {
      %next = scf.if %c -> !t {
        %updated = tensor.insert %v into %inner[%j] : !t
        scf.yield %updated : !t
      } else {
        scf.yield %inner : !t
      }
      scf.yield %next : !t
    }
    scf.yield %s : !t
  }
  %element = tensor.extract %r[%c0] : !t
  return %element : f32
}
