#include "io/checkpoint_file.h"

#include "io/checksum.h"
#include "pliant/error.h"

#include <fmt/core.h>

namespace pl {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t header_bytes = 12, checksum_bytes = 4;

[[noreturn]] void damaged(const char* how) {
    throw InputError("", fmt::format("it is damaged: {}", how));
}

[[noreturn]] void refuse_type(const std::string& entry, const Type& stored, const Type& wanted) {
    throw InputError(entry, fmt::format("it has the type {}, not {}", stored.to_string(), wanted.to_string()));
}

class Writer final : public Store {
public:
    explicit Writer(std::ostream& out) : out_(&out) {
        write(std::as_bytes(std::span(checkpoint_signature)));
        write_number(std::uint32_t{format_version});
    }

    void finish() { write_number(checksum_.value()); }

    bool reading() const override { return false; }

    void exchange(const std::string& name, const Type& type, std::span<const std::byte> bytes,
                  FunctionRef<std::span<std::byte>(std::size_t)> /*room*/) override {
        for (const std::span<const std::byte> part : {std::as_bytes(std::span(name)), std::span(type.to_bytes())}) {
            write_number(static_cast<std::uint32_t>(part.size()));
            write(part);
        }
        write_number(std::uint64_t{bytes.size() / type.size()});
        write(bytes);
    }

private:
    void write(std::span<const std::byte> bytes) {
        checksum_.add(bytes);
        out_->write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    }

    template <class Number>
    void write_number(Number number) {
        write(std::as_bytes(std::span(&number, 1)));
    }

    std::ostream* out_;
    Checksum checksum_;
};

} // namespace

void write_checkpoint(std::ostream& out, FunctionRef<void(const Archive&)> describe) {
    Writer writer(out);
    describe(Archive(writer));
    writer.finish();
}

void CheckpointReader::read(std::span<std::byte> to) {
    if (!in_.read(reinterpret_cast<char*>(to.data()), static_cast<std::streamsize>(to.size()))) {
        damaged("it ends early");
    }
}

template <class Number>
Number CheckpointReader::read_number() {
    Number number = 0;
    read(std::as_writable_bytes(std::span(&number, 1)));
    return number;
}

std::vector<std::byte> CheckpointReader::read_counted() {
    const auto size = read_number<std::uint32_t>();
    if (size > Type::max_encoded_size) {
        damaged("a name or a type is too long");
    }
    std::vector<std::byte> bytes(size);
    read(bytes);
    return bytes;
}

int CheckpointReader::read_version(const std::filesystem::path& file) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    if (error || !in_) {
        throw InputError("", "it cannot be read: " + (error ? error.message() : "check its permissions"));
    }
    std::string signature(checkpoint_signature.size(), '\0');
    if (size >= header_bytes + checksum_bytes) {
        read(std::as_writable_bytes(std::span(signature)));
    }
    if (signature != checkpoint_signature) {
        damaged("it does not begin as a checkpoint does");
    }
    const auto version = read_number<std::uint32_t>();
    if (version > std::uint32_t{format_version}) {
        throw InputError("",
                         fmt::format("it has format version {}, and this pliant reads up to {}, so it is damaged or "
                                     "needs a newer pliant",
                                     version, format_version));
    }
    end_ = size - checksum_bytes;
    return static_cast<int>(version);
}

CheckpointReader::CheckpointReader(const std::filesystem::path& file, std::span<const Migration> all)
    : in_(file, std::ios::binary), migrations_(read_version(file), all) {
    verify();
    for (in_.seekg(header_bytes); position() < end_;) {
        const std::vector<std::byte> name = read_counted();
        const Type type = Type::from_bytes(read_counted());
        const auto count = read_number<std::uint64_t>();
        if (position() > end_ || type.size() == 0 || count > (end_ - position()) / type.size()) {
            damaged("an entry runs past its end");
        }
        const std::string stored_name(reinterpret_cast<const char*>(name.data()), name.size());
        if (const auto current = migrations_.current_name(Migration::entry, stored_name)) {
            entries_.emplace(*current, Entry{stored_name, type, count, position()});
        }
        in_.seekg(static_cast<std::streamoff>(count * type.size()), std::ios::cur);
    }
}

void CheckpointReader::verify() {
    Checksum checksum;
    std::vector<std::byte> block;
    for (in_.seekg(0); position() < end_;) {
        block.resize(min<std::uint64_t>(end_ - position(), 1 << 20));
        read(block);
        checksum.add(block);
    }
    if (read_number<std::uint32_t>() != checksum.value()) {
        damaged("its checksum is wrong");
    }
}

void CheckpointReader::read_by_member(const std::string& name, const Entry& entry, const Type& type,
                                      std::span<std::byte> to) {
    std::map<std::string, std::size_t> stored; // The places of its members, by their current names.
    for (std::size_t place = 0; const Member& member : entry.type.members()) {
        if (const auto current = migrations_.current_name(Migration::entry, entry.stored_name + ":" + member.name)) {
            stored.emplace(*current, place);
        }
        ++place;
    }
    std::vector<std::byte> rows(entry.count * entry.type.size());
    read(rows);
    for (std::size_t place = 0; const auto& [member, wanted] : type.members()) {
        const std::size_t offset = type.offsets()[place++];
        const std::string path = fmt::format("{}:{}", name, member);
        const auto found = stored.extract(path);
        if (found.empty() && migrations_.is_added(path)) {
            continue;
        }
        if (found.empty() || entry.type.members()[found.mapped()].type != wanted) {
            refuse_type(name, entry.type, type);
        }
        for (std::size_t row = 0; row < entry.count; ++row) {
            std::memcpy(&to[row * type.size() + offset],
                        &rows[row * entry.type.size() + entry.type.offsets()[found.mapped()]], wanted.size());
        }
    }
    if (!stored.empty()) {
        refuse_type(name, entry.type, type);
    }
}

void CheckpointReader::exchange(const std::string& name, const Type& type, std::span<const std::byte> /*bytes*/,
                                FunctionRef<std::span<std::byte>(std::size_t)> room) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
        if (migrations_.is_added(name)) {
            return;
        }
        throw InputError(name, "it lacks this entry");
    }
    const Entry& entry = found->second;
    in_.seekg(static_cast<std::streamoff>(entry.position));
    if (entry.type.kind() == TypeKind::record && type.kind() == TypeKind::record) {
        read_by_member(name, entry, type, room(entry.count));
    } else if (entry.type == type) {
        read(room(entry.count));
    } else {
        refuse_type(name, entry.type, type);
    }
}

} // namespace pl
