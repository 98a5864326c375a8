// A B210 as a SoapySDR device, which the real UHD and gr-uhd reach through the uhd-soapysdr bridge.
//
// Its rules: as many channels one way as the other, one oscillator for each direction, a clock of
// at most 30.72 MHz with two channels, timed bursts that are dropped when late, and untimed tuning.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <condition_variable>

#include "air.hpp"

using namespace standin;
using SoapySDR::Kwargs;
using SoapySDR::Range;
using SoapySDR::Stream;
using Names = std::vector<std::string>;

constexpr long PACKET = 2040;
constexpr double LOCK_S = 0.002, RX_BUFFER_S = 0.25, TX_BUFFER_S = 0.5;

class Usrp : public SoapySDR::Device {
    struct Side {
        std::atomic<double> lo{0}, shift[2]{}, gain[2]{}, locked_at{0};
        size_t channels = 0;
        std::string antenna = "RX2";
    } sides[2];  // by direction
    double zero = now();
    std::string clock_source = "internal";
    std::atomic<bool> receiving{false};
    long rx_next = 0, tx_next = 0;
    bool dropping = false;
    std::mutex mutex;
    std::condition_variable reported;
    std::deque<std::pair<int, long>> events;

    static std::string name(int direction) { return direction == SOAPY_SDR_TX ? "tx" : "rx"; }
    static int direction_of(Stream *stream) { return long(stream) - 1; }
    static void check_present() {
        if (suffers("vanish")) throw std::runtime_error("the stand-in was unplugged");
    }
    long tick(long long ns) const { return std::llround(zero * air().rate) + std::llround(ns * 1e-9 * air().rate); }
    long long ns(long tick) const { return std::llround((tick - std::llround(zero * air().rate)) / air().rate * 1e9); }

    Tuning tuning(int direction, size_t channel) const {
        const Side &side = sides[direction];
        double sign = direction == SOAPY_SDR_TX ? 1 : -1;
        return {side.lo + sign * side.shift[channel], side.gain[channel]};
    }

    void report(int code, long at) {
        std::lock_guard<std::mutex> lock(mutex);
        events.push_back({code, at});
        reported.notify_one();
    }

public:
    explicit Usrp(const Kwargs &args) {
        air();
        Call{"open"}("serial", args.at("serial"))("args", SoapySDR::KwargsToString(args));
    }
    ~Usrp() { Call{"close"}; }

    Kwargs getHardwareInfo() const override { return {{"serial", "0"}, {"name", "stand-in"}}; }
    size_t getNumChannels(int) const override { return 2; }

    Names listAntennas(int, size_t) const override { return {"TX/RX", "RX2"}; }
    std::string getAntenna(int direction, size_t) const override { return sides[direction].antenna; }
    void setAntenna(int direction, size_t channel, const std::string &port) override {
        Call{name(direction) + "_antenna"}("channel", channel)("value", sides[direction].antenna = port);
    }

    Names listGains(int, size_t) const override { return {"PGA"}; }
    Range getGainRange(int direction, size_t, const std::string &) const override {
        return direction == SOAPY_SDR_TX ? Range(0, 89.75, 0.25) : Range(0, 76, 1);
    }
    double getGain(int direction, size_t channel, const std::string &) const override {
        return sides[direction].gain[channel];
    }
    void setGain(int direction, size_t channel, const std::string &, double db) override {
        check_present();
        sides[direction].gain[channel] = db;
        air().listen(tuning(SOAPY_SDR_RX, 0));
        Call{name(direction) + "_gain"}("channel", channel)("value", db);
    }

    Names listFrequencies(int, size_t) const override { return {"RF", "BB"}; }
    SoapySDR::RangeList getFrequencyRange(int, size_t, const std::string &part) const override {
        return {part == "RF" ? Range(70e6, 6e9) : Range(-15.36e6, 15.36e6)};
    }
    double getFrequency(int direction, size_t channel, const std::string &part) const override {
        return part == "RF" ? sides[direction].lo : sides[direction].shift[channel];
    }
    void setFrequency(int direction, size_t channel, const std::string &part, double hz, const Kwargs &) override {
        check_present();
        Side &side = sides[direction];
        Range range = getFrequencyRange(direction, channel, part)[0];
        hz = std::clamp(hz, range.minimum(), range.maximum());
        if (part == "RF" && hz != side.lo) side.locked_at = now() + LOCK_S;
        (part == "RF" ? side.lo : side.shift[channel]) = hz;
        air().listen(tuning(SOAPY_SDR_RX, 0));
        Call{name(direction) + (part == "RF" ? "_lo" : "_shift")}("channel", channel)("value", hz);
    }

    SoapySDR::RangeList getSampleRateRange(int, size_t) const override { return {Range(2e5, 61.44e6)}; }
    double getSampleRate(int, size_t) const override { return air().rate; }
    void setSampleRate(int, size_t, double rate) override {
        Call{"rate"}("value", air().rate = std::min(rate, 30.72e6));
    }
    double getMasterClockRate() const override { return 16e6; }

    Names listClockSources() const override { return {"internal", "external", "gpsdo"}; }
    std::string getClockSource() const override { return clock_source; }
    void setClockSource(const std::string &source) override {
        Call{"clock_source"}("value", clock_source = source);
    }

    static SoapySDR::ArgInfo flag() {
        SoapySDR::ArgInfo info;
        info.type = SoapySDR::ArgInfo::BOOL;
        return info;
    }
    Names listSensors() const override { return {"ref_locked"}; }
    SoapySDR::ArgInfo getSensorInfo(const std::string &) const override { return flag(); }
    std::string readSensor(const std::string &) const override { return "true"; }
    Names listSensors(int, size_t) const override { return {"lo_locked"}; }
    SoapySDR::ArgInfo getSensorInfo(int, size_t, const std::string &) const override { return flag(); }
    std::string readSensor(int direction, size_t, const std::string &) const override {
        return now() > sides[direction].locked_at && !suffers("unlock") ? "true" : "false";
    }

    bool hasHardwareTime(const std::string &) const override { return true; }
    long long getHardwareTime(const std::string &) const override {
        check_present();
        return (now() - zero) * 1e9;
    }
    void setHardwareTime(long long time, const std::string &what) override {
        if (what.empty()) zero = now() - time * 1e-9;
        Call{what.empty() ? "set_time" : "timed_command"}("zero", zero);
    }

    Stream *setupStream(int direction, const std::string &, const std::vector<size_t> &channels, const Kwargs &) override {
        size_t other = sides[1 - direction].channels;
        Call{name(direction) + "_stream"}("channels", sides[direction].channels = channels.size());
        if (other && other != channels.size()) throw std::runtime_error("2 RX 1 TX and 1 RX 2 TX are impossible");
        return reinterpret_cast<Stream *>(long(direction) + 1);
    }
    void closeStream(Stream *stream) override { sides[direction_of(stream)].channels = 0; }
    size_t getStreamMTU(Stream *) const override { return PACKET; }

    int activateStream(Stream *stream, int flags, long long time, size_t) override {
        if (direction_of(stream) == SOAPY_SDR_TX) return 0;
        Call{"start_rx"}("timed", bool(flags & SOAPY_SDR_HAS_TIME));
        rx_next = flags & SOAPY_SDR_HAS_TIME ? tick(time) : long(now() * air().rate);
        receiving = true;
        return 0;
    }
    int deactivateStream(Stream *stream, int, long long) override {
        if (direction_of(stream) == SOAPY_SDR_RX) receiving = false;
        else dropping = false, tx_next = 0;
        Call{direction_of(stream) == SOAPY_SDR_RX ? "stop_rx" : "end_of_burst"};
        return 0;
    }

    int readStream(Stream *, void *const *buffers, size_t room, int &flags, long long &time, long timeout_us) override {
        long count = std::min<long>(room, PACKET);
        double ready = (rx_next + count) / air().rate, deadline = now() + timeout_us * 1e-6;
        if (!receiving || ready > deadline || suffers("stall") || suffers("vanish"))
            return sleep_until(deadline), SOAPY_SDR_TIMEOUT;
        if (now() - ready > RX_BUFFER_S || struck_by("overflow")) {
            rx_next = std::max<long>(rx_next, now() * air().rate) + PACKET;
            return SOAPY_SDR_OVERFLOW;
        }
        sleep_until(ready);
        air().receive(sides[SOAPY_SDR_RX].channels, rx_next, (Sample *const *)buffers, count);
        flags = SOAPY_SDR_HAS_TIME;
        time = ns(rx_next);
        rx_next += count;
        return count;
    }

    int writeStream(Stream *, const void *const *buffers, size_t count, int &flags, long long time, long) override {
        if (suffers("jam")) return SOAPY_SDR_STREAM_ERROR;
        long start = flags & SOAPY_SDR_HAS_TIME ? tick(time) : tx_next;
        sleep_until(start / air().rate - TX_BUFFER_S);
        if (!dropping && (start < now() * air().rate || struck_by("late"))) {
            Call{"late"}("start", start / air().rate);
            report(SOAPY_SDR_TIME_ERROR, start);
            dropping = true;
        }
        if (struck_by("underflow")) report(SOAPY_SDR_UNDERFLOW, start);
        if (struck_by("lost_packet")) report(SOAPY_SDR_STREAM_ERROR, start);
        for (size_t n = 0; n < sides[SOAPY_SDR_TX].channels && !dropping; n++)
            air().send(n, start, (const Sample *)buffers[n], count, tuning(SOAPY_SDR_TX, n));
        tx_next = start + count;
        return count;
    }

    int readStreamStatus(Stream *, size_t &mask, int &flags, long long &time, long timeout_us) override {
        std::unique_lock<std::mutex> lock(mutex);
        if (!reported.wait_for(lock, std::chrono::microseconds(timeout_us), [this] { return !events.empty(); }))
            return SOAPY_SDR_TIMEOUT;
        auto [code, at] = events.front();
        events.pop_front();
        mask = 1, flags = SOAPY_SDR_HAS_TIME, time = ns(at);
        return code;
    }
};

static SoapySDR::KwargsList find(const Kwargs &args) {
    Call{"find"};
    SoapySDR::KwargsList found;
    for (const std::string &serial : serials())
        if (!suffers("vanish") && (!args.count("serial") || args.at("serial") == serial))
            found.push_back({{"serial", serial}});
    return found;
}

static SoapySDR::Device *make(const Kwargs &args) { return new Usrp(args); }

static SoapySDR::Registry registry("cogradio_standin", find, make, SOAPY_SDR_ABI_VERSION);
