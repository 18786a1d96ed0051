// How many rows one task of a group takes: few enough that they stay in cache
// from one op to the next, and enough to pay for reading each rhs again.

#include "IR/Membership.h"
#include "Strategy/HiddenKeys.h"
#include "Strategy/TileModel.h"

using namespace mlir;
using namespace mlir::ref;

/// The fewest rows that a task should have, by what its ops read again.
constexpr int64_t kRowsForLoops = 8;
constexpr int64_t kRowsForProducts = 48;
constexpr int64_t kRowsForMasks = 96;
constexpr int64_t kRowsForPatches = 128;
constexpr int64_t kRowsForWeights = 192;

/// With `?` rows, this many static tasks are enough for any number of threads.
constexpr int64_t kFewHeads = 4;

/// The least share of the threads' time that the tasks must fill.
constexpr double kLeastBalance = 0.9;

namespace {

struct Plan {
  SmallVector<int64_t> blocks;
  /// The axes before this have blocks of 1, and those after it are whole.
  size_t cut = 0;
  /// A `?` counts as one task.
  int64_t tasks = 1;
  /// As in Membership.
  int64_t rows = 0;
};

class GroupScheduler {
public:
  GroupScheduler(const Group &group, const Target &target)
      : members(group.members), axes(group.axes), target(target),
        hidden(findHiddenKeys(group)) {
    for (auto [index, member] : llvm::enumerate(members))
      if (auto op = dyn_cast<ProductOp>(member.getOperation()))
        products.emplace_back(Product(op), index);
    // A product has its batch outside its rows.
    size_t leader = products.empty() ? 0 : products[0].second;
    llvm::sort(axes, [&](const Group::Axis &x, const Group::Axis &y) {
      return x[leader] < y[leader];
    });
    for (const Group::Axis &axis : axes) {
      int64_t &size = sizes.emplace_back(ShapedType::kDynamic);
      for (auto [member, loop] : llvm::zip_equal(members, axis))
        size = std::max(size, staticSizeOf(member, loop));
    }
  }

  LogicalResult run(int64_t number, int64_t mostThreads, int64_t forcedRows) {
    SmallVector<double> cycles =
        llvm::map_to_vector(members, [&](linalg::LinalgOp member) {
          auto op = dyn_cast<ProductOp>(*member);
          return op ? productCycles(Product(op), target)
                    : loopCycles(member, target);
        });
    size_t heaviest = llvm::max_element(cycles) - cycles.begin();
    Schedule sharing;
    if (forcedRows != 0)
      sharing.threads = mostThreads;
    chooseThreads(sharing, members[heaviest], llvm::sum_of(cycles),
                  mostThreads);
    threads = *sharing.threads;
    // Which keys a task takes decides the order of its sums, so there its rows
    // depend on nothing else.
    bool skips = gainsByHiddenKeys();
    std::optional<Plan> plan = skips             ? planFor(kRowsForMasks)
                               : forcedRows != 0 ? planFor(forcedRows)
                                                 : choosePlan();
    if (!plan)
      return failure();
    if (skips)
      hidden->mask.op->setAttr(kHidesAttr, Builder(members[0]).getUnitAttr());
    for (auto [index, member] : llvm::enumerate(members)) {
      Membership place{number,
                       {},
                       plan->blocks,
                       *sharing.threads,
                       index == heaviest ? sharing.parallelWork.value_or(0) : 0,
                       plan->rows,
                       skips ? hidden->loops[index] : -1};
      for (const Group::Axis &axis : axes)
        place.loops.push_back(axis[index]);
      place.writeTo(member);
    }
    return success();
  }

private:
  bool isDynamic() const { return ShapedType::isDynamicShape(sizes); }

  bool hasWeights() const {
    return llvm::any_of(products,
                        [](auto &entry) { return entry.first.hasWeights(); });
  }

  /// Whether the buffers between the members are many times the first's input.
  bool multipliesData() const { return !speltOutLoops(members[0]).empty(); }

  /// The most that any member reads and writes for one row.
  double bytesPerRow() const {
    double most = 1;
    for (auto [index, each] : llvm::enumerate(members)) {
      linalg::LinalgOp member = each;
      double bytes = 0;
      for (OpOperand &use : member->getOpOperands()) {
        AffineMap map = member.getMatchingIndexingMap(&use);
        if (!map.isFunctionOfDim(axes.back()[index]))
          continue;
        SmallVector<unsigned> within;
        for (unsigned loop : llvm::seq(map.getNumDims()))
          if (map.isFunctionOfDim(loop) &&
              llvm::none_of(axes, [&, index = index](const Group::Axis &axis) {
                return axis[index] == loop;
              }))
            within.push_back(loop);
        bytes += assumedSizeOf(member, within) *
                 static_cast<double>(bytesOf(use.get().getType()));
      }
      most = std::max(most, bytes);
    }
    return most;
  }

  /// Whether less is alive at once than if each member ran by itself. What one
  /// writes for another shrinks to a task's.
  bool shrinksWorkspace() const {
    double most = 0;
    DenseMap<Value, double> together;
    DenseSet<Value> written;
    for (auto [member, loop] : llvm::zip_equal(members, axes.back())) {
      linalg::LinalgOp op = member;
      double alone = 0;
      for (OpOperand &use : op->getOpOperands()) {
        if (!op.getMatchingIndexingMap(&use).isFunctionOfDim(loop))
          continue;
        auto bytes = static_cast<double>(llvm::product_of(op.getShape(&use)) *
                                         bytesOf(use.get().getType()));
        alone += bytes;
        together[use.get()] = written.contains(use.get()) ? 0 : bytes;
      }
      written.insert_range(op.getDpsInits());
      most = std::max(most, alone);
    }
    return llvm::sum_of(together.values()) < most;
  }

  /// Equal blocks if some count nearby gives them, as each kernel's sizes are
  /// then static; else whole tiles of rows.
  int64_t evenBlock(int64_t size, int64_t most, bool isOfRows) const {
    int64_t count = ceilDiv(size, most);
    for (int64_t more :
         llvm::seq_inclusive(count, count + std::min<int64_t>(count / 4, 64)))
      if (size % more == 0)
        return size / more;
    if (!isOfRows)
      return ceilDiv(size, count);
    int64_t tile = products.empty()
                       ? kRowsForLoops
                       : *ProductSchedule::of(products[0].first.op).rows;
    return std::min<int64_t>(llvm::alignTo(ceilDiv(size, count), tile), most);
  }

  bool sharesRhs(size_t axis) const {
    return llvm::none_of(products, [&](auto &entry) {
      return entry.first.rhs.map().isFunctionOfDim(axes[axis][entry.second]);
    });
  }

  /// Whether the mask differs from one block of rows to the next, and serves
  /// many tasks, so that reading it ahead costs little.
  bool gainsByHiddenKeys() const {
    if (!hidden || hasWeights() || multipliesData() || target.savesSpace ||
        (ShapedType::isStatic(sizes.back()) && sizes.back() <= kRowsForMasks))
      return false;
    size_t member = llvm::find(members, hidden->mask.op) - members.begin();
    auto matters = [&](size_t axis) {
      return hidden->mask.loops.test(axes[axis][member]);
    };
    auto others = llvm::seq(axes.size() - 1);
    return matters(axes.size() - 1) && !llvm::all_of(others, matters) &&
           llvm::none_of(others, [&](size_t axis) {
             return matters(axis) && sharesRhs(axis);
           });
  }

  /// A `?` may be one row, and then the axes around it are the rows that are to
  /// read an rhs together: heads that share their keys, say. They are parted
  /// only for threads that would be idle.
  void keepSharersTogether(Plan &plan) const {
    int64_t tasks = 1;
    for (int64_t size : ArrayRef(sizes).take_front(plan.cut))
      tasks *= std::max<int64_t>(size, 1);
    for (size_t axis : llvm::reverse(llvm::seq(plan.cut))) {
      if (products.empty() || ShapedType::isDynamic(sizes[axis]) ||
          !sharesRhs(axis))
        break;
      tasks /= sizes[axis];
      int64_t &rows = plan.blocks[plan.cut];
      rows = std::max<int64_t>(1, rows / sizes[axis]);
      plan.blocks[axis] = ceilDiv(sizes[axis], ceilDiv(threads, tasks));
      tasks *= ceilDiv(sizes[axis], plan.blocks[axis]);
    }
  }

  Plan planFor(int64_t rows) const {
    Plan plan{sizes, sizes.size() - 1};
    if (multipliesData() && ShapedType::isDynamic(sizes.back()))
      plan.rows = rows;
    for (; plan.cut > 0 && ShapedType::isStatic(sizes[plan.cut]) &&
           sizes[plan.cut] <= rows;
         --plan.cut)
      rows /= sizes[plan.cut];
    std::fill_n(plan.blocks.begin(), plan.cut, 1);
    int64_t size = sizes[plan.cut];
    plan.blocks[plan.cut] =
        ShapedType::isDynamic(size)
            ? rows
            : evenBlock(size, rows, plan.cut + 1 == sizes.size());
    if (ShapedType::isDynamic(size) && plan.rows == 0)
      keepSharersTogether(plan);
    for (auto [whole, block] : llvm::zip_equal(sizes, plan.blocks))
      if (ShapedType::isStatic(whole))
        plan.tasks *= ceilDiv(whole, block);
    return plan;
  }

  /// Whether several tasks read the same rhs.
  bool rereads(const Plan &plan) const {
    return plan.blocks[plan.cut] != sizes[plan.cut] &&
           llvm::any_of(products, [&](auto &entry) {
             return !entry.first.rhs.map().isFunctionOfDim(
                 axes[plan.cut][entry.second]);
           });
  }

  /// The share of the threads' time that the tasks fill.
  double balanceOf(const Plan &plan) const {
    auto filled = static_cast<double>(plan.tasks);
    // Of a few lines, the last block may lack a large part.
    if (int64_t size = sizes[plan.cut]; plan.cut + 1 < sizes.size())
      filled *= static_cast<double>(size) /
                static_cast<double>(llvm::alignTo(size, plan.blocks[plan.cut]));
    return threads == 1
               ? 1
               : filled /
                     static_cast<double>(llvm::alignTo(plan.tasks, threads));
  }

  std::optional<Plan> choosePlan() const {
    // A `?` may be too few rows for a task, and for each thread.
    if (isDynamic() && hasWeights() && !multipliesData())
      return std::nullopt;
    if (target.savesSpace && llvm::none_of(members, [](linalg::LinalgOp op) {
          return op.hasDynamicShape();
        })) {
      Plan plan = planFor(kRowsForLoops);
      return plan.tasks > 1 && shrinksWorkspace() ? std::optional(plan)
                                                  : std::nullopt;
    }
    int64_t least = products.empty()   ? kRowsForLoops
                    : !hasWeights()    ? kRowsForProducts
                    : multipliesData() ? kRowsForPatches
                                       : kRowsForWeights;
    int64_t cache = products.empty() ? target.l1Bytes : target.l2Bytes;
    auto fitting =
        static_cast<int64_t>(static_cast<double>(cache) / 2 / bytesPerRow());
    if (threads == 1 && !isDynamic() &&
        static_cast<double>(llvm::product_of(sizes)) * bytesPerRow() <=
            static_cast<double>(target.l2Bytes) / 2)
      return std::nullopt;
    for (int64_t rows = std::max(fitting / least, int64_t{1}) * least; rows > 0;
         rows = rows * 7 / 8) {
      Plan plan = planFor(rows);
      // Long rows mean large weights, and so little to gain.
      if (multipliesData() && ShapedType::isDynamic(sizes[plan.cut]))
        return plan.rows != 0 && fitting > kRowsForLoops ? std::optional(plan)
                                                         : std::nullopt;
      if (isDynamic() && !multipliesData())
        return products.empty() || plan.tasks >= std::min(threads, kFewHeads)
                   ? std::optional(plan)
                   : std::nullopt;
      // Threads are worth a third of those rows.
      if (rereads(plan) && rows < least / 3)
        return std::nullopt;
      if (balanceOf(plan) >= kLeastBalance)
        return plan.tasks > 1 ? std::optional(plan) : std::nullopt;
    }
    return std::nullopt;
  }

  SmallVector<linalg::LinalgOp> members;
  SmallVector<Group::Axis> axes;
  const Target &target;
  std::optional<HiddenKeys> hidden;
  /// With its place among the members.
  SmallVector<std::pair<Product, size_t>, 0> products;
  SmallVector<int64_t> sizes;
  int64_t threads = 1;
};

} // namespace

LogicalResult ref::scheduleGroup(const Group &group, int64_t number,
                                 const GroupSettings &settings) {
  return GroupScheduler(group, settings.target)
      .run(number, settings.threads, settings.taskRows);
}
