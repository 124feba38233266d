// A map from topic patterns to values, which finds every pattern that matches a topic.
//
// Cost: match() handles each node at most once per word of the topic, so it does not depend on the
// patterns that fail early, and no pattern makes it exponential. Nothing recurses.
// Threads: any number of const calls at once, or one that changes the trie.
// Not checked: whether a pattern is legal in its protocol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "weir/internal/platform/cpu.h"

namespace weir::internal {

// Wildcards count only as whole words. In both protocols `#` is any number of words, or none.
struct TopicSyntax {
  char separator;
  char one_word;
  bool dollar_is_reserved;  // A leading wildcard does not match a topic that starts with `$`.
};
inline constexpr TopicSyntax kAmqpTopics{'.', '*', false};
inline constexpr TopicSyntax kMqttTopics{'/', '+', true};

// Debian's Abseil has a string_view of its own, and its maps look strings up by that.
inline absl::string_view as_key(std::string_view text) { return {text.data(), text.size()}; }

template <class Value>
class TopicTrie {
 public:
  explicit TopicTrie(TopicSyntax syntax) : syntax_(syntax) {}
  TopicTrie(const TopicTrie&) = delete;
  TopicTrie& operator=(const TopicTrie&) = delete;

  ~TopicTrie() {
    std::vector<std::unique_ptr<Node>> doomed;
    root_.give_children_to(doomed);
    while (!doomed.empty()) {
      const std::unique_ptr<Node> node = std::move(doomed.back());
      doomed.pop_back();
      node->give_children_to(doomed);
    }
  }

  // The pattern's value, made if it is new. It stays at its address until erased.
  Value& operator[](std::string_view pattern) {
    Node* node = &root_;
    for_each_word(pattern, [&](std::string_view word) {
      std::unique_ptr<Node>& child = slot(*node, word);
      if (!child) {
        child = std::make_unique<Node>();
        child->below_any_words = node->below_any_words || node->is_any_words;
        child->is_any_words = word == "#";
      }
      node = child.get();
    });
    if (!node->value) node->value.emplace();
    return *node->value;
  }

  [[nodiscard]] Value* find(std::string_view pattern) {
    Node* node = &root_;
    for_each_word(pattern, [&](std::string_view word) {
      if (node != nullptr) node = child_of(*node, word);
    });
    return node != nullptr && node->value ? &*node->value : nullptr;
  }

  // Removes the pattern and the nodes that only it needed.
  void erase(std::string_view pattern) {
    if (find(pattern) == nullptr) return;
    std::vector<std::pair<Node*, std::string_view>> path;
    Node* node = &root_;
    for_each_word(pattern, [&](std::string_view word) {
      path.emplace_back(node, word);
      node = child_of(*node, word);
    });
    node->value.reset();
    for (; !path.empty() && node->unused(); path.pop_back()) {
      node = path.back().first;
      slot(*node, path.back().second).reset();
      node->forget(path.back().second);
    }
  }

  [[nodiscard]] bool empty() const { return root_.unused(); }

  // Calls visit(const Value&) once for each pattern that matches.
  template <class Visit>
  void match(std::string_view topic, Visit&& visit) const {
    Search search;
    bool wildcards = !(syntax_.dollar_is_reserved && topic.starts_with('$'));
    search.reached.push_back(&root_);
    if (wildcards) search.open_any_words(root_);
    for_each_word(topic, [&](std::string_view word) {
      search.step(word, wildcards);
      wildcards = true;
    });
    for (const Nodes* nodes : {&search.reached, &search.open}) {
      for (const Node* node : *nodes) {
        if (node->value) visit(*node->value);
      }
    }
  }

 private:
  // Most nodes have at most one literal child. Keeping it out of the map saves two cache misses.
  struct Node {
    using Words = absl::flat_hash_map<std::string, std::unique_ptr<Node>>;

    std::unique_ptr<Node> first;
    std::string first_word;
    std::unique_ptr<Words> words;
    std::unique_ptr<Node> one_word;
    std::unique_ptr<Node> any_words;
    bool is_any_words = false;
    bool below_any_words = false;
    std::optional<Value> value;

    [[nodiscard]] bool unused() const {
      return !value && !first && !words && !one_word && !any_words;
    }

    [[nodiscard]] Node* literal(std::string_view word) const {
      if (first && first_word == word) return first.get();
      if (!words) return nullptr;
      const auto found = words->find(as_key(word));
      if (found == words->end()) return nullptr;
      prefetch_pattern(found->second.get());
      return found->second.get();
    }

    // The nodes that one pattern adds are allocated in a row, so mostly lie in one. Asking for
    // them together turns a cache miss for each word into one for all.
    static void prefetch_pattern(const Node* from) {
      for (std::size_t offset = 0; offset <= 3 * sizeof(Node); offset += kLineBytes) {
        __builtin_prefetch(
            reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) + offset));
      }
    }

    std::unique_ptr<Node>& literal_slot(std::string_view word) {
      if (!first && literal(word) == nullptr) first_word = word;
      if (first_word == word) return first;
      if (!words) words = std::make_unique<Words>();
      return (*words)[as_key(word)];
    }

    void forget(std::string_view word) {
      if (words && words->erase(as_key(word)) > 0 && words->empty()) words.reset();
    }

    void give_children_to(std::vector<std::unique_ptr<Node>>& out) {
      if (words) {
        for (auto& entry : *words) out.push_back(std::move(entry.second));
      }
      if (first) out.push_back(std::move(first));
      if (one_word) out.push_back(std::move(one_word));
      if (any_words) out.push_back(std::move(any_words));
    }
  };
  using Nodes = absl::InlinedVector<const Node*, 8>;

  // The nodes whose patterns match the words read so far. A `#` node matches from then on.
  struct Search {
    Nodes reached;
    Nodes open;
    absl::flat_hash_set<const Node*> nested;  // Only a `#` below another can be reached twice.

    void open_any_words(const Node& parent) {
      for (const Node* node = parent.any_words.get(); node; node = node->any_words.get()) {
        if (node->below_any_words && !nested.insert(node).second) return;
        open.push_back(node);
      }
    }

    void step(std::string_view word, bool wildcards) {
      const auto parents = static_cast<std::ptrdiff_t>(reached.size());
      const auto follow = [&](const Node* parent) {
        if (const Node* child = parent->literal(word)) reached.push_back(child);
        if (wildcards && parent->one_word) reached.push_back(parent->one_word.get());
      };
      for (std::ptrdiff_t i = 0; i < parents; ++i) follow(reached.begin()[i]);
      for (const Node* parent : open) follow(parent);
      reached.erase(reached.begin(), reached.begin() + parents);
      for (const Node* node : reached) open_any_words(*node);
    }
  };

  // The empty text has no words; "a." has two.
  template <class Each>
  void for_each_word(std::string_view text, Each&& each) const {
    if (text.empty()) return;
    for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
      end = text.find(syntax_.separator);
      each(text.substr(0, end));
    }
  }

  [[nodiscard]] bool is_one_word(std::string_view word) const {
    return word.size() == 1 && word[0] == syntax_.one_word;
  }

  std::unique_ptr<Node>& slot(Node& parent, std::string_view word) {
    if (word == "#") return parent.any_words;
    return is_one_word(word) ? parent.one_word : parent.literal_slot(word);
  }

  [[nodiscard]] Node* child_of(const Node& parent, std::string_view word) const {
    if (word == "#") return parent.any_words.get();
    return is_one_word(word) ? parent.one_word.get() : parent.literal(word);
  }

  TopicSyntax syntax_;
  Node root_;
};

}  // namespace weir::internal
