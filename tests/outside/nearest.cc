// Usage: nearest COLLECTION ID. Prints the id of the nearest other record.
#include <iostream>

#include "client/cpp/client.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  isotrope::v1::SearchRequest request;
  request.set_collection(argv[1]);
  request.add_queries()->set_id(argv[2]);
  request.set_k(1);
  const auto response = isotrope::Client().Call(request);
  if (!response.ok()) {
    std::cerr << response.status() << '\n';
    return 1;
  }
  for (const auto& hit : response->results(0).hits()) std::cout << hit.id() << '\n';
}
