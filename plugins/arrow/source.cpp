/* Gives the Arrow library its bytes and its memory, and words its failures. */
#include <arrow/buffer.h>
#include <arrow/memory_pool.h>
#include <parquet/exception.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "plugins/arrow/common.h"

namespace
{

constexpr int64_t MIB = 1 << 20;
constexpr int64_t MAX_ALLOCATION = 2048 * MIB, MAX_CALL_MEMORY = 2 * MAX_ALLOCATION;
/* If an allocation of this size fails, the file is blamed, and not the process. */
constexpr int64_t HUGE_ALLOCATION = 256 * MIB;
/* A record batch of this size is mapped, so that only the part in use takes memory. */
constexpr int64_t MIN_MAPPED = 64 * MIB;
constexpr const char *TOO_LARGE = "it would take more memory than the limit of 2 GiB at once";

/* The library turns statuses into exceptions and back, which loses their codes. */
thread_local struct {
    int64_t memory;
    arrow_problem::arrow_problem_kind cause;
} this_call;

class limited_memory : public arrow::ProxyMemoryPool
{
  public:
    limited_memory() : ProxyMemoryPool(arrow::system_memory_pool())
    {
    }

    arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t **out) override
    {
        ARROW_RETURN_NOT_OK(admit(size, size));
        return note(ProxyMemoryPool::Allocate(size, alignment, out), size);
    }

    arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                             uint8_t **bytes) override
    {
        ARROW_RETURN_NOT_OK(admit(size, size - old_size));
        return note(ProxyMemoryPool::Reallocate(old_size, size, alignment, bytes), size);
    }

    void Free(uint8_t *bytes, int64_t size, int64_t alignment) override
    {
        this_call.memory -= size;
        ProxyMemoryPool::Free(bytes, size, alignment);
    }

  private:
    static arrow::Status admit(int64_t size, int64_t growth)
    {
        if (size > MAX_ALLOCATION || (this_call.memory += growth) > MAX_CALL_MEMORY)
            return note(arrow::Status::OutOfMemory(TOO_LARGE), MAX_ALLOCATION);
        return arrow::Status::OK();
    }

    static arrow::Status note(arrow::Status status, int64_t size)
    {
        if (!status.ok())
            this_call.cause = size >= HUGE_ALLOCATION ? arrow_problem::PROBLEM_TOO_LARGE
                                                      : arrow_problem::PROBLEM_OF_PROCESS;
        return status;
    }
};

class mapped_buffer : public arrow::Buffer
{
  public:
    mapped_buffer(void *mapping, int64_t lead, int64_t size)
        : Buffer(static_cast<uint8_t *>(mapping) + lead, size), mapping_(mapping),
          length_(static_cast<size_t>(lead + size))
    {
    }

    ~mapped_buffer() override
    {
        munmap(mapping_, length_);
    }

    void drop_pages() const
    {
        madvise(mapping_, length_, MADV_DONTNEED);
    }

  private:
    void *mapping_;
    size_t length_;
};

/* A range of a descriptor. Only `ReadAt` may be called from several threads. */
class file_range : public arrow::io::RandomAccessFile
{
  public:
    std::weak_ptr<mapped_buffer> latest_mapping;

    file_range(int fd, int64_t start, int64_t size, bool may_map)
        : fd_(fd), start_(start), size_(size), may_map_(may_map)
    {
    }

    arrow::Status Close() override
    {
        return arrow::Status::OK();
    }

    bool closed() const override
    {
        return false;
    }

    arrow::Result<int64_t> GetSize() override
    {
        return size_;
    }

    arrow::Result<int64_t> Tell() const override
    {
        return position_;
    }

    arrow::Status Seek(int64_t position) override
    {
        position_ = position;
        return arrow::Status::OK();
    }

    arrow::Result<int64_t> Read(int64_t size, void *out) override
    {
        ARROW_ASSIGN_OR_RAISE(size, ReadAt(position_, size, true, out));
        position_ += size;
        return size;
    }

    arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override
    {
        ARROW_ASSIGN_OR_RAISE(auto buffer, ReadAt(position_, size, true));
        position_ += buffer->size();
        return buffer;
    }

    using RandomAccessFile::ReadAt;

    arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, bool may_be_short,
                                  void *out) override
    {
        ARROW_ASSIGN_OR_RAISE(size, clamp(position, size, may_be_short));
        for (int64_t done = 0; done < size;) {
            const ssize_t count = pread(fd_, static_cast<char *>(out) + done,
                                        static_cast<size_t>(size - done), start_ + position + done);
            if (count <= 0 && !(count < 0 && errno == EINTR)) {
                this_call.cause = arrow_problem::PROBLEM_OF_PROCESS;
                return arrow::Status::IOError("the file cannot be read, or has become shorter");
            }
            done += std::max<ssize_t>(count, 0);
        }
        return size;
    }

    arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size,
                                                         bool may_be_short) override
    {
        ARROW_ASSIGN_OR_RAISE(size, clamp(position, size, may_be_short));
        const int64_t lead = (start_ + position) % sysconf(_SC_PAGESIZE);
        void *mapping = may_map_ && size >= MIN_MAPPED
                            ? mmap(nullptr, static_cast<size_t>(lead + size), PROT_READ,
                                   MAP_PRIVATE, fd_, start_ + position - lead)
                            : MAP_FAILED;
        if (mapping != MAP_FAILED) {
            auto mapped = std::make_shared<mapped_buffer>(mapping, lead, size);
            latest_mapping = mapped;
            return mapped;
        }
        ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                              arrow::AllocateBuffer(size, limited_pool()));
        ARROW_RETURN_NOT_OK(ReadAt(position, size, true, buffer->mutable_data()));
        return buffer;
    }

  private:
    arrow::Result<int64_t> clamp(int64_t position, int64_t size, bool may_be_short) const
    {
        if (position < 0 || size < 0 || position > size_ ||
            (!may_be_short && size > size_ - position))
            return arrow::Status::IOError("an offset or a length leads outside the file");
        return std::min(size, size_ - position);
    }

    int fd_;
    int64_t start_, size_, position_ = 0;
    bool may_map_;
};

} // namespace

source_ptr open_source(int fd, uint64_t start, uint64_t size, bool may_map)
{
    return std::make_shared<file_range>(fd, start, size, may_map);
}

void drop_mapped_pages(const source_ptr &source)
{
    if (const auto mapping = static_cast<file_range &>(*source).latest_mapping.lock())
        mapping->drop_pages();
}

arrow::MemoryPool *limited_pool()
{
    static auto *const pool = new limited_memory;
    return pool;
}

void begin_call()
{
    this_call = {};
}

arrow::Status status_of_exception()
{
    try {
        throw;
    } catch (const parquet::ParquetStatusException &error) {
        return error.status();
    } catch (const std::bad_alloc &) {
        this_call.cause = arrow_problem::PROBLEM_TOO_LARGE;
        return arrow::Status::OutOfMemory(TOO_LARGE);
    } catch (const std::exception &error) {
        return arrow::Status::Invalid(error.what());
    } catch (...) {
        return arrow::Status::UnknownError("the Arrow library has failed");
    }
}

void describe_status(const arrow::Status &status, arrow_problem &problem)
{
    const char *text = status.message().c_str();
    const bool is_checksum = strstr(text, "CRC checksum") != nullptr;
    problem.kind = this_call.cause             ? this_call.cause
                   : problem.kind              ? problem.kind
                   : is_checksum               ? arrow_problem::PROBLEM_CHECKSUM
                   : status.IsNotImplemented() ? arrow_problem::PROBLEM_UNSUPPORTED
                                               : arrow_problem::PROBLEM_CORRUPT;
    text = is_checksum ? "a page fails its CRC" : text;
    snprintf(problem.message, sizeof problem.message, "%.*s", static_cast<int>(strcspn(text, "\n")),
             text);
}
