// The bundle that warms a blank page's renderer.
import { bridgeTo } from "./bridge";
import { warmUpStep } from "./warm_up";

exported = bridgeTo({ warmUpStep });
