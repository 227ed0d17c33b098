// The bundle for Read, kept small because every read compiles it afresh.
import { bridgeTo } from "./bridge";
import { reading } from "./reading";

exported = bridgeTo(reading);
