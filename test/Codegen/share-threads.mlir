// RUN: ref-opt %s --ref-share-threads --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=omp.parallel --implicit-check-not=scf.parallel

func.func private @kernel(index)

// The serial calls at the ends stay outside. The two within are one part.
// CHECK-LABEL: func.func private @ref.next_part
// CHECK: omp.barrier
// CHECK-LABEL: @a_run_shares_one_region
// CHECK: call @kernel(%arg0)
// CHECK: omp.parallel num_threads(
// CHECK: call @ref.run.0(
// CHECK: omp.terminator
// CHECK: call @kernel(%arg0)
// CHECK: func.func private @ref.step.0(%[[THREAD:.*]]: index, %[[TEAM:.*]]: index)
// CHECK: call @ref.next_part(%[[THREAD]], %[[TEAM]], %c2
// CHECK: ^bb0(%[[PART:.*]]: index):
// CHECK-NEXT: call @kernel(%[[PART]])
// CHECK: func.func private @ref.run.0(%[[THREAD:.*]]: index, %[[TEAM:.*]]: index, %{{.*}}: index)
// CHECK: call @ref.step.0(%[[THREAD]], %[[TEAM]])
// CHECK: call @ref.next_part(%[[THREAD]], %[[TEAM]], %c1
// CHECK: call @kernel
// CHECK-NEXT: call @kernel
// CHECK: call @ref.step.0(%[[THREAD]], %[[TEAM]])
func.func @a_run_shares_one_region(%x: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  func.call @kernel(%x) : (index) -> ()
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @kernel(%part) : (index) -> ()
  }
  %address = arith.addi %x, %c1 : index
  func.call @kernel(%address) : (index) -> ()
  func.call @kernel(%c0) : (index) -> ()
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @kernel(%part) : (index) -> ()
  }
  func.call @kernel(%x) : (index) -> ()
  return
}

// -----

func.func private @kernel(index)

// CHECK-LABEL: @little_work_starts_no_threads
// CHECK: scf.if
// CHECK-NEXT: call @ref.run.0(%c0{{.*}}, %c1{{.*}}, %arg0)
// CHECK-NEXT: else
// CHECK: omp.parallel
func.func @little_work_starts_no_threads(%parts: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%part) = (%c0) to (%parts) step (%c1) {
    func.call @kernel(%part) : (index) -> ()
  }
  return
}

// -----

func.func private @kernel(index)

// A region within a region would be a team within a team.
// CHECK-LABEL: @a_loop_with_shared_work_ends_the_run
// CHECK: omp.parallel
// CHECK: omp.terminator
// CHECK: scf.for
// CHECK: omp.parallel
// CHECK: omp.terminator
// CHECK: omp.parallel
func.func @a_loop_with_shared_work_ends_the_run(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @kernel(%part) : (index) -> ()
  }
  scf.for %i = %c0 to %n step %c1 {
    scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
      func.call @kernel(%i) : (index) -> ()
    }
  }
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @kernel(%part) : (index) -> ()
  }
  return
}

// -----

memref.global "private" constant @first : memref<4xf32> = dense<1.>
memref.global "private" constant @second : memref<4xf32> = dense<2.>
func.func private @layer(memref<4xf32>, index)

// CHECK-LABEL: @steps_that_repeat_share_a_function
// CHECK: omp.parallel
// CHECK: func.func private @ref.step.0
// CHECK-COUNT-1: call @layer
// CHECK: func.func private @ref.run.0
// CHECK-COUNT-2: call @ref.step.0
func.func @steps_that_repeat_share_a_function() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %first = memref.get_global @first : memref<4xf32>
  %second = memref.get_global @second : memref<4xf32>
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @layer(%first, %part) : (memref<4xf32>, index) -> ()
  }
  scf.parallel (%part) = (%c0) to (%c2) step (%c1) {
    func.call @layer(%second, %part) : (memref<4xf32>, index) -> ()
  }
  return
}
