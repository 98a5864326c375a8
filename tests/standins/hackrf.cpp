// libhackrf without a HackRF, for the real SoapyHackRF to call.
//
// As in libhackrf 2022.09.1, four transfers are in flight: starting to send fills all four at
// once, and stopping cancels those that have not left. As in the firmware, there is one frequency
// for both directions, and going idle switches the amplifier off.
#include <libhackrf/hackrf.h>

#include <condition_variable>
#include <cstring>

#include "air.hpp"

using namespace standin;

constexpr long TRANSFER = 131072, IN_FLIGHT = 4;

struct hackrf_device {
    std::string serial;
    std::atomic<double> hz{0}, lna{0}, vga{0}, tx_vga{0}, amp{0};
    std::thread thread;
    std::mutex mutex;
    std::condition_variable wake;
    bool streaming = false;

    // False once the stream is stopped.
    bool wait_for(long sample) {
        std::unique_lock<std::mutex> lock(mutex);
        std::chrono::duration<double> left(sample / air().rate - now());
        return !wake.wait_for(lock, left, [this] { return !streaming; });
    }

    int stop(const char *call) {
        {
            std::lock_guard<std::mutex> lock(mutex);
            streaming = false;
        }
        wake.notify_all();
        if (thread.joinable()) thread.join();
        amp = 0;
        Call{call};
        return HACKRF_SUCCESS;
    }

    int set(const char *call, std::atomic<double> &field, double value) {
        if (suffers("vanish")) return HACKRF_ERROR_LIBUSB;
        field = value;
        air().listen({hz, lna + vga + 11 * amp});
        Call{call}("value", value);
        return HACKRF_SUCCESS;
    }
};

static std::vector<int8_t> fill(hackrf_device *device, hackrf_sample_block_cb_fn ask, void *context) {
    std::vector<int8_t> bytes(2 * TRANSFER);
    hackrf_transfer transfer{device, (uint8_t *)bytes.data(), 2 * TRANSFER, 2 * TRANSFER, 0, context};
    ask(&transfer);
    return bytes;
}

extern "C" {

int cogradio_standin() { return 1; }

int hackrf_start_rx(hackrf_device *device, hackrf_sample_block_cb_fn deliver, void *context) {
    if (suffers("vanish")) return HACKRF_ERROR_LIBUSB;
    Call{"start_rx"};
    device->streaming = true;
    device->thread = std::thread([=, start = long(now() * air().rate)] {
        std::vector<Sample> samples(TRANSFER);
        std::vector<int8_t> bytes(2 * TRANSFER);
        for (long at = start; device->wait_for(at + TRANSFER); at += TRANSFER) {
            if (suffers("stall") || suffers("vanish")) continue;
            Sample *output = samples.data();
            air().receive(1, at, &output, TRANSFER);
            const float *parts = reinterpret_cast<float *>(output);
            int8_t *rounded = bytes.data();
            // Every HackRF has a spike at DC.
            for (long n = 0; n < 2 * TRANSFER; n++)
                rounded[n] = std::min(int(parts[n] * 127 + 128.5f) - 128 + 3, 127);
            hackrf_transfer transfer{device, (uint8_t *)rounded, 2 * TRANSFER, 2 * TRANSFER, context, 0};
            // More at once than SoapyHackRF's fifteen buffers hold.
            for (int n = struck_by("overflow") ? 200 : 1; n > 0; n--) deliver(&transfer);
        }
    });
    return HACKRF_SUCCESS;
}

int hackrf_start_tx(hackrf_device *device, hackrf_sample_block_cb_fn ask, void *context) {
    if (suffers("vanish")) return HACKRF_ERROR_LIBUSB;
    Call{"start_tx"};
    long start = now() * air().rate;
    std::deque<std::vector<int8_t>> queued;
    while (queued.size() < IN_FLIGHT) queued.push_back(fill(device, ask, context));
    device->streaming = true;
    device->thread = std::thread([=]() mutable {
        std::vector<Sample> samples(TRANSFER);
        // The air gets each transfer one ahead of its time, so that a busy host leaves no holes.
        auto radiate = [&](long at) {
            float *parts = reinterpret_cast<float *>(samples.data());
            const int8_t *bytes = queued.front().data();
            for (long n = 0; n < 2 * TRANSFER; n++) parts[n] = bytes[n] / 127.0f;
            air().send(0, at, samples.data(), TRANSFER, {device->hz, device->tx_vga + 11 * device->amp});
            queued.pop_front();
        };
        long at = start;
        radiate(at);
        for (radiate(at += TRANSFER); device->wait_for(at); radiate(at += TRANSFER))
            queued.push_back(fill(device, ask, context));
        air().cancel(now() * air().rate, at + TRANSFER);
    });
    return HACKRF_SUCCESS;
}

int hackrf_stop_rx(hackrf_device *device) { return device->stop("stop_rx"); }
int hackrf_stop_tx(hackrf_device *device) { return device->stop("stop_tx"); }
int hackrf_is_streaming(hackrf_device *device) {
    return device->streaming ? HACKRF_TRUE : HACKRF_ERROR_STREAMING_STOPPED;
}

int hackrf_set_freq(hackrf_device *d, uint64_t hz) { return d->set("frequency", d->hz, hz); }
int hackrf_set_lna_gain(hackrf_device *d, uint32_t db) { return d->set("lna", d->lna, db & ~7); }
int hackrf_set_vga_gain(hackrf_device *d, uint32_t db) { return d->set("vga", d->vga, db & ~1); }
int hackrf_set_txvga_gain(hackrf_device *d, uint32_t db) { return d->set("tx_vga", d->tx_vga, db); }
int hackrf_set_amp_enable(hackrf_device *d, uint8_t on) { return d->set("amp", d->amp, on); }

int hackrf_set_sample_rate(hackrf_device *, double rate) {
    Call{"rate"}("value", air().rate = rate);
    return HACKRF_SUCCESS;
}

int hackrf_set_antenna_enable(hackrf_device *, uint8_t on) {
    Call{"bias"}("value", on);
    return HACKRF_SUCCESS;
}

int hackrf_set_baseband_filter_bandwidth(hackrf_device *, uint32_t hz) {
    Call{"bandwidth"}("value", hz);
    return HACKRF_SUCCESS;
}

int hackrf_open_by_serial(const char *serial, hackrf_device **device) {
    if (suffers("vanish")) return HACKRF_ERROR_NOT_FOUND;
    air();
    *device = new hackrf_device{serial};
    Call{"open"}("serial", serial);
    return HACKRF_SUCCESS;
}

int hackrf_close(hackrf_device *device) {
    device->stop(device->hz ? "close" : "probed");
    delete device;
    return HACKRF_SUCCESS;
}

hackrf_device_list_t *hackrf_device_list() {
    Call{"find"};
    auto list = new hackrf_device_list_t{};
    list->devicecount = suffers("vanish") ? 0 : serials().size();
    return list;
}

int hackrf_device_list_open(hackrf_device_list_t *, int index, hackrf_device **device) {
    *device = new hackrf_device{serials()[index]};
    return HACKRF_SUCCESS;
}

int hackrf_board_partid_serialno_read(hackrf_device *device, read_partid_serialno_t *numbers) {
    *numbers = {{0, 0}, {0, 0, 0, uint32_t(std::stoul(device->serial, 0, 16))}};
    return HACKRF_SUCCESS;
}

void hackrf_device_list_free(hackrf_device_list_t *list) { delete list; }
int hackrf_init() { return HACKRF_SUCCESS; }
int hackrf_exit() { return HACKRF_SUCCESS; }
int hackrf_board_id_read(hackrf_device *, uint8_t *id) { return *id = 2, HACKRF_SUCCESS; }
int hackrf_si5351c_read(hackrf_device *, uint16_t, uint16_t *value) { return *value = 0x51, 0; }
int hackrf_version_string_read(hackrf_device *, char *text, uint8_t) { return !strcpy(text, "0"); }
const char *hackrf_board_id_name(hackrf_board_id) { return "HackRF One"; }
const char *hackrf_error_name(hackrf_error) { return "stand-in error"; }
uint32_t hackrf_compute_baseband_filter_bw(uint32_t hz) { return hz; }
uint32_t hackrf_compute_baseband_filter_bw_round_down_lt(uint32_t hz) { return hz / 8 * 7; }
}
