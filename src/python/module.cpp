// ftpl._core: Python bindings for the command table. The GIL is released during library calls.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "commands/command.h"
#include "ftpl/user_oracle.h"
#include "io/config_node.h"
#include "model/structure/enumeration.h"
#include "oracle/external/solver_setting.h"
#include "python/callbacks.h"
#include "python/result_bindings.h"

namespace ftpl {
namespace {

// Converts `value` into `config`. A bytes object is the contents of a file.
void convert_to_config(ConfigNode& config, nb::handle value) {
  if (nb::hasattr(value, "is_decimal"))
    config.set_decimal(nb::cast<bool>(value.attr("is_decimal")));
  if (nb::isinstance<nb::dict>(value)) {
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
      convert_to_config(config.add_entry(nb::cast<std::string>(key)), item);
    }
  } else if (nb::isinstance<nb::list>(value)) {
    config.make_list();
    for (const nb::handle item : value) convert_to_config(config.add_item(), item);
  } else if (nb::isinstance<nb::bytes>(value)) {
    const auto bytes = nb::borrow<nb::bytes>(value);
    config.set(FileBytes{config.source_location(),
                         {bytes.c_str(), bytes.size()},
                         share_with_gil(nb::borrow(value))});
  } else if (nb::isinstance<nb::str>(value)) {
    config.set(nb::cast<std::string>(value));
  } else if (nb::isinstance<nb::bool_>(value)) {
    config.set_boolean(nb::cast<bool>(value));
  } else if (std::int64_t integer = 0; nb::try_cast(value, integer, false)) {
    config.set(integer);
  } else {
    config.set(nb::cast<double>(value));
  }
}

ProblemSource make_source(ConfigNode config, const std::filesystem::path& path) {
  config.copy_files();
  return ProblemSource(std::move(config), path);
}

// `declaration` is an ftpl._solver.Solver.
ProblemSource with_oracle(const ProblemSource& source, const nb::object& declaration) {
  const auto get_number = [&](const char* name) {
    return nb::cast<std::optional<double>>(declaration.attr(name));
  };
  // An ArrayFunction moves its own calls to the command's thread.
  UserOracle oracle{.solve = ArrayFunction(declaration.attr("solve")),
                    .rounds = nb::cast<std::optional<std::size_t>>(declaration.attr("rounds")),
                    .lipschitz = get_number("G"),
                    .magnitude = get_number("B"),
                    .thread_safe = true,
                    .l1_diameter = get_number("l1_diameter"),
                    .randomized = nb::cast<bool>(declaration.attr("randomized"))};
  if (!declaration.attr("loss").is_none()) {
    oracle.loss = [evaluate = ArrayFunction(declaration.attr("evaluate_loss"))](
                      std::size_t round, const Matrix& points) {
      return evaluate(round, points).values;
    };
  }
  for (const auto& [lower, upper] :
       nb::cast<std::vector<std::pair<double, double>>>(declaration.attr("box")))
    oracle.box.push_back({lower, upper});
  return {std::move(oracle), source};
}

// Periodically runs Python's signal handlers and updates the progress line, and stores any
// exception that they raise.
class CallMonitor {
 public:
  // `show_line` takes the text of the line, and must outlive this.
  explicit CallMonitor(nb::handle show_line) : show_line_(show_line) {}

  Monitor make_monitor() {
    Monitor monitor;
    monitor.interrupted = [this] { return error_ != nullptr; };
    monitor.phases = [this](std::span<const PhaseStatus> phases) { poll(phases); };
    return monitor;
  }

  void store_current_exception() { error_ = std::current_exception(); }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void poll(std::span<const PhaseStatus> phases) {
    // Taking the GIL from a busy thread costs 5 ms.
    constexpr std::chrono::milliseconds kPeriod(200);
    if (error_ || std::chrono::steady_clock::now() - last_poll_ < kPeriod) return;
    const nb::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      show_line_(format_phases(phases));
    } catch (const nb::python_error&) {
      store_current_exception();
    }
    last_poll_ = std::chrono::steady_clock::now();
  }

  nb::handle show_line_;
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::exception_ptr error_;
};

// Returns the result and the warnings.
std::pair<Result, std::vector<std::string>> run_monitored(
    const std::string& name, const ProblemSource& source,
    const std::vector<std::pair<std::string, std::string>>& options, nb::handle show_line,
    nb::handle render_images) {
  std::optional<CommandThreadDispatcher> dispatcher;
  if (source.user_oracle() != nullptr) dispatcher.emplace();
  CallMonitor call_monitor(show_line);
  BoundRequest request{source, {}, make_execution_context(call_monitor.make_monitor())};
  std::vector<std::string> warnings;
  request.execution.warn = [&](const Message& message) {
    warnings.push_back(message.keyword_text);
  };
  request.fallback_renderer = [&](const Plot& plot) {
    const nb::gil_scoped_acquire gil;
    try {
      return render_in_python(render_images, plot);
    } catch (const nb::python_error& error) {
      if (error.matches(PyExc_Exception)) throw std::runtime_error(error.what());
      call_monitor.store_current_exception();  // such as KeyboardInterrupt
      throw Cancelled{};
    }
  };
  for (const auto& [option, text] : options) request.arguments.add(option, text);
  Result result = run_bound_command(find_command(name), request);
  call_monitor.rethrow();
  return {std::move(result), std::move(warnings)};
}

// Runs `step` with a progress line, until it ends or a signal handler raises an exception.
void call_monitored(nb::handle show_line, const std::function<void()>& step) {
  CallMonitor call_monitor(show_line);
  const Monitor monitor = call_monitor.make_monitor();
  Cancellation cancellation(monitor.interrupted, monitor.phases);
  try {
    const Cancellation::Scope scope(&cancellation);
    step();
  } catch (const Cancelled&) {
    call_monitor.rethrow();
  }
  call_monitor.rethrow();
}

void preload_monitored(ProblemSource& source, bool has_oracle, nb::handle show_line) {
  call_monitored(show_line,
                 [&] { has_oracle ? source.preload_for_user_oracle() : source.preload(); });
}

// The domain of `source`, whose losses may be missing or known only to a user's solver.
Problem load_domain(const ProblemSource& source, bool has_oracle) {
  const ConfigNode settings = source.settings();
  if (settings.find("game") != nullptr)
    throw_input_error("a game has a domain for each player; expected a problem");
  if (!has_oracle && settings.find("losses") != nullptr) return source.load_by_route();
  SolverSetting setting = read_solver_setting(settings);
  if (!setting.has_domain()) throw_input_error("the problem has no domain");
  return std::move(setting.problem);
}

std::size_t get_dimension(const ProblemSource& source, bool has_oracle, nb::handle show_line) {
  std::size_t dimension = 0;
  call_monitored(show_line, [&] { dimension = load_domain(source, has_oracle).get_dimension(); });
  return dimension;
}

// A row for each point, in the order of their indices.
nb::object list_domain_points(const ProblemSource& source, bool has_oracle, nb::handle show_line) {
  Matrix points;
  {
    const nb::gil_scoped_release without_gil;
    call_monitored(show_line, [&] {
      Problem problem = load_domain(source, has_oracle);
      require_enumeration(problem, "the attribute `points`");
      const Domain& domain = *problem.domain;
      points = {domain.size(), domain.dimension(), {}};
      require_memory(sizeof(double) * static_cast<double>(points.rows * points.columns),
                     "the points");
      points.values.reserve(points.rows * points.columns);
      for (std::size_t i = 0; i < points.rows; ++i) {
        for (std::size_t k = 0; k < points.columns; ++k) points.values.push_back(domain.at(i, k));
      }
    });
  }
  return to_owning_array(std::move(points.values), points.rows, points.columns);
}

void bind_commands(nb::module_& module) {
  nb::class_<Option>(module, "Option")
      .def_ro("name", &Option::name)
      .def_ro("help", &Option::help)
      .def_prop_ro("flag", [](const Option& option) { return option.kind == OptionKind::kFlag; })
      .def_prop_ro("repeated",
                   [](const Option& option) { return option.kind == OptionKind::kRepeated; });
  nb::class_<Command>(module, "Command")
      .def_ro("name", &Command::name)
      .def_ro("options", &Command::options);
  module.def("commands", commands);
  module.def("find_option", [](const std::string& command, const std::string& name) {
    return find_option(find_command(command), name);
  });
  module.def("run", run_monitored, WithoutGil());
}

void bind_source(nb::module_& module) {
  nb::class_<ProblemSource>(module, "Source")
      .def(nb::init<>())
      .def(nb::init<std::filesystem::path>())
      .def_static("read",
                  [](const std::filesystem::path& path) {
                    return make_source(ConfigNode::load(path), path);
                  })
      .def_static("from_settings",
                  [](const std::string& name, const nb::dict& sections) {
                    ConfigNode config = ConfigNode::make_empty_root(name);
                    convert_to_config(config, sections);
                    return make_source(std::move(config), {});
                  })
      .def("preload", preload_monitored, WithoutGil())
      .def("get_dimension", get_dimension, WithoutGil())
      .def("list_points", list_domain_points)
      .def("with_oracle", with_oracle)
      .def("with_tie_rule", [](const ProblemSource& source, nb::object rule) {
        return source.with_tie_callable(make_tie_callable(std::move(rule)));
      });
}

}  // namespace
}  // namespace ftpl

NB_MODULE(_core, module) {
  // A traceback that is kept until the end, as in a notebook, would count as a leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*payload*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const ftpl::InputError& error) {
      // A message may quote a file that is not UTF-8.
      const std::string& text = error.message().keyword_text;
      const nb::object message = nb::steal(
          PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
      if (message.is_valid()) PyErr_SetObject(PyExc_ValueError, message.ptr());
    }
  });
  module.attr("version") = ftpl::version();
  ftpl::bind_commands(module);
  ftpl::bind_source(module);
  ftpl::bind_result(module);
}
