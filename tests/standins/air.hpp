// What both stand-ins share: a log of calls, faults on demand, and the air between two processes.
//
// Each node writes what it sends into a ring file in STANDIN_FOLDER, at the place that the
// monotonic clock gives, and reads its peer's. Both must run at the same sample rate.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <complex>
#include <deque>
#include <mutex>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace standin {

using Sample = std::complex<float>;

inline std::string setting(const std::string &name) {
    const char *value = getenv(("STANDIN_" + name).c_str());
    return value ? value : "";
}

inline std::string file(const std::string &ending, const std::string &node = setting("NODE")) {
    return setting("FOLDER") + "/" + node + "." + ending;
}

inline std::vector<std::string> serials() {
    std::istringstream words(setting("SERIALS"));
    std::vector<std::string> all;
    for (std::string word; words >> word;) all.push_back(word);
    return all;
}

inline double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline void sleep_until(double time) {
    std::this_thread::sleep_for(std::chrono::duration<double>(time - now()));
}

// A fault lasts for as long as its file exists, or strikes once and removes it.
inline bool suffers(const std::string &fault) { return access(file(fault).c_str(), F_OK) == 0; }
inline bool struck_by(const std::string &fault) { return unlink(file(fault).c_str()) == 0; }

inline off_t append(const std::string &ending, const void *data, size_t size) {
    int fd = open(file(ending).c_str(), O_WRONLY | O_APPEND | O_CREAT, 0600);
    off_t offset = lseek(fd, 0, SEEK_END);
    if (write(fd, data, size) != ssize_t(size)) abort();
    close(fd);
    return offset;
}

// One line of JSON, written as the object goes: Call("gain")("db", 3);
class Call {
    std::ostringstream line;

public:
    explicit Call(const std::string &name) {
        line.precision(17);
        line << "{\"time\": " << now() << ", \"pid\": " << getpid();
        (*this)("call", name);
    }
    Call &operator()(const char *key, double value) {
        line << ", \"" << key << "\": " << value;
        return *this;
    }
    Call &operator()(const char *key, const std::string &value) {
        line << ", \"" << key << "\": \"" << value << '"';
        return *this;
    }
    ~Call() {
        std::string text = line.str() + "}\n";
        append("log", text.data(), text.size());
    }
};

struct Tuning {
    double hz = 0, gain_db = 0;
};

class Air {
    static constexpr long BLOCK = 256, BLOCKS = 1 << 14, NOISE = 1 << 18;
    struct Block {
        std::atomic<long> number;
        double hz;
        Sample samples[BLOCK];
    };
    Block *own[2], *peer[2];
    std::vector<Sample> noise;
    std::mt19937 random{unsigned(setting("NODE")[0])};
    std::mutex mutex;
    std::deque<std::pair<double, Tuning>> history{{0, {}}};

    static Block *ring(const std::string &node, int antenna) {
        int fd = open(file("air" + std::to_string(antenna), node).c_str(), O_RDWR | O_CREAT, 0600);
        if (ftruncate(fd, BLOCKS * sizeof(Block))) abort();
        void *memory = mmap(0, BLOCKS * sizeof(Block), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        close(fd);
        return static_cast<Block *>(memory);
    }

    static float amplitude(double db) { return std::pow(10, db / 20); }

    Tuning tuning_at(double time) {
        std::lock_guard<std::mutex> lock(mutex);
        while (history.size() > 1 && history[1].first <= time) history.pop_front();
        return history[0].second;
    }

public:
    double rate = 1e6;

    Air() : noise(NOISE + BLOCK) {
        for (int antenna : {0, 1}) {
            own[antenna] = ring(setting("NODE"), antenna);
            peer[antenna] = ring(setting("NODE") == "a" ? "b" : "a", antenna);
        }
        std::normal_distribution<float> normal(0, std::sqrt(0.5));
        for (Sample &each : noise) each = {normal(random), normal(random)};
    }

    // A change reaches only the samples taken after it, however late they are read.
    void listen(Tuning tuning) {
        std::lock_guard<std::mutex> lock(mutex);
        history.push_back({now(), tuning});
    }

    void send(int antenna, long start, const Sample *samples, long count, Tuning tuning) {
        float gain = amplitude(tuning.gain_db), peak = 0;
        for (long n = 0; n < count;) {
            long number = (start + n) / BLOCK, at = (start + n) % BLOCK;
            Block &block = own[antenna][number % BLOCKS];
            if (block.number != number) std::fill_n(block.samples, BLOCK, 0);
            for (; at < BLOCK && n < count; at++, n++) {
                block.samples[at] = samples[n] * gain;
                peak = std::max(peak, std::norm(samples[n]));
            }
            block.hz = tuning.hz;
            block.number = number;
        }
        Call call("transmit");
        call("antenna", antenna)("start", start / rate)("end", (start + count) / rate);
        call("hz", tuning.hz)("gain_db", tuning.gain_db)("peak", std::sqrt(peak))("count", count);
        if (peak > 0 && !setting("KEEP_SAMPLES").empty())
            call("offset", append("samples", samples, count * sizeof(Sample)));
    }

    void cancel(long start, long end) {
        for (long number = start / BLOCK + 1; number <= end / BLOCK; number++)
            own[0][number % BLOCKS].number = 0;
    }

    // The channel is [[1, 1], [1, -1]]. A sender over a quarter of the rate away is not heard.
    void receive(int antennas, long start, Sample *const *outputs, long count) {
        static const double loss_db = std::stod(setting("LOSS_DB"));
        static const double noise_db = std::stod(setting("NOISE_DB"));
        for (long n = 0, size; n < count; n += size) {
            long number = (start + n) / BLOCK, at = (start + n) % BLOCK;
            size = std::min(BLOCK - at, count - n);
            Tuning tuning = tuning_at((start + n) / rate);
            for (int antenna = 0; antenna < antennas; antenna++) {
                Sample *output = outputs[antenna] + n, *hiss = &noise[random() % NOISE];
                float level = amplitude(noise_db + tuning.gain_db);
                for (long k = 0; k < size; k++) output[k] = hiss[k] * level;
                for (int sender : {0, 1}) {
                    Block &block = peer[sender][number % BLOCKS];
                    double cycles = (block.hz - tuning.hz) / rate;
                    if (block.number != number || std::abs(cycles) > 0.25) continue;
                    float path = amplitude(tuning.gain_db - loss_db) * (antenna && sender ? -1 : 1);
                    Sample turn = std::polar<float>(1, 2 * M_PI * std::fmod(cycles * (start + n), 1));
                    Sample step = std::polar<float>(1, 2 * M_PI * cycles);
                    turn *= path;
                    if (cycles == 0)
                        for (long k = 0; k < size; k++) output[k] += block.samples[at + k] * path;
                    else
                        for (long k = 0; k < size; k++, turn *= step)
                            output[k] += block.samples[at + k] * turn;
                }
                float *parts = reinterpret_cast<float *>(output);
                for (long k = 0; k < 2 * size; k++) parts[k] = std::clamp(parts[k], -1.0f, 1.0f);
            }
        }
    }
};

inline Air &air() {
    static Air *shared = new Air;  // never freed: a driver's threads may outlive main
    return *shared;
}

}  // namespace standin
