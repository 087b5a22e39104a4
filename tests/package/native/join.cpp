// Joins the game at a URL, and prints the kind of its avatar and whether it predicts.
#include <tellus/native.h>
#include <tellus/shared.h>

#include <chrono>
#include <iostream>
#include <memory>
#include <thread>

int main(int, char **argv) {
    tl_error error;
    tl_native_options options{};
    options.url = argv[1];
    options.name = "Ann";
    std::unique_ptr<tl_native, void (*)(tl_native *)> native(tl_native_create(&options, &error),
                                                             tl_native_destroy);
    if (!native) {
        std::cerr << error.message << "\n";
        return 1;
    }
    tl_client *client = tl_native_client(native.get());
#ifdef WITH_LUA
    tl_client_predict_lua(client, nullptr, nullptr);
#endif
    for (int i = 0; i < 6000 && tl_native_update(native.get()) != TL_NATIVE_ENDED; i++) {
        if (tl_entity avatar = tl_client_avatar(client)) {
            std::cout << tl_native_kind(native.get(), avatar)
                      << (tl_client_is_predicting(client, nullptr) ? ", predicted\n" : "\n");
            return 0;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    std::cerr << "no avatar: " << tl_native_reason(native.get()) << "\n";
    return 1;
}
